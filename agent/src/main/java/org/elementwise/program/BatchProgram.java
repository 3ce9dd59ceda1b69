package org.elementwise.program;

import java.io.Serializable;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.types.DataType;
import org.elementwise.conf.PythonWorkerConf;
import org.elementwise.udf.UdfCallSite;

/**
 * The filter and the projection that an {@code ElementwiseExec} operator applies to each batch of
 * rows.
 *
 * @param inputFields the fields that {@code conditions} and {@code results} read, in the order of
 *     the indexes by which a {@link BatchExpression.Variable} at depth 0 refers to them
 * @param conditions the filter's predicates, each evaluated for the rows that passed those before
 * @param results the projected expressions that contain UDF calls, evaluated for the rows that
 *     passed all conditions
 * @param outputPredicates the predicates that then filter the rows one at a time, bound to the
 *     input row followed by its {@code results}
 * @param outputColumns the final projection, bound in the same way
 * @param callSites all UDF call sites in {@code conditions} and {@code results}
 * @param allowsBackgroundEvaluation true if another thread may evaluate {@code conditions} and
 *     {@code results} while the task's thread processes other batches
 */
public record BatchProgram(
    List<InputField> inputFields,
    List<BatchExpression> conditions,
    List<BatchExpression> results,
    List<Expression> outputPredicates,
    List<Expression> outputColumns,
    List<UdfCallSite> callSites,
    boolean allowsBackgroundEvaluation,
    PythonWorkerConf workerConf)
    implements Serializable {

  /** Returns true if the program replaces Spark's operator for Python UDFs outside lambdas. */
  public boolean hasTopLevelCalls() {
    return callSites.stream().anyMatch(callSite -> callSite.udf().isTopLevel());
  }

  /** Returns true if the results equal stock Spark's only if the batches have the same rows. */
  public boolean mustMatchArrowBatches() {
    return hasTopLevelCalls() && callSites.stream().anyMatch(UdfCallSite::dependsOnBatch);
  }

  /** The field at {@code ordinal} of the operator's input row. */
  public record InputField(int ordinal, DataType type) implements Serializable {}
}
