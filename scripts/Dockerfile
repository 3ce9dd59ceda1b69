# A Spark driver image with the agent installed. After `mvn -q package -DskipTests`:
#
#   docker build -f scripts/Dockerfile -t spark-elementwise agent/target
#
# BASE may be any image that has Java and sets SPARK_HOME. RUN_AS is its user.
ARG BASE=apache/spark:4.0.1
FROM ${BASE}
ARG RUN_AS=spark

USER root
COPY elementwise-agent.jar /opt/elementwise/
# install runs check first, so the build fails on a Spark that the agent does not support.
RUN chmod -R a+rX /opt/elementwise \
    && java -jar /opt/elementwise/elementwise-agent.jar install
USER ${RUN_AS}
