package org.elementwise.it.patch;

import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;

/**
 * Runs spark-submit from {@code $SPARK_HOME} in a class loader of its own, as a container would.
 */
public final class IsolatingLauncher {
  private IsolatingLauncher() {}

  public static void main(String[] arguments) throws Exception {
    List<URL> jars = new ArrayList<>();
    for (File jar : new File(System.getenv("SPARK_HOME"), "jars").listFiles()) {
      jars.add(jar.toURI().toURL());
    }
    ClassLoader loader = new URLClassLoader(jars.toArray(URL[]::new));
    Thread.currentThread().setContextClassLoader(loader);
    loader
        .loadClass("org.apache.spark.deploy.SparkSubmit")
        .getMethod("main", String[].class)
        .invoke(null, (Object) arguments);
  }
}
