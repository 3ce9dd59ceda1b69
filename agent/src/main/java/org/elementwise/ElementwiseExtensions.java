package org.elementwise;

import org.apache.spark.sql.SparkSessionExtensions;
import org.elementwise.instrumentation.ExtensionInstaller;
import scala.Function1;
import scala.runtime.BoxedUnit;

/**
 * Installs the agent's rules in a session, as an alternative to {@code -javaagent}. To use it, add
 * {@code org.elementwise.ElementwiseExtensions} to {@code spark.sql.extensions}.
 */
public final class ElementwiseExtensions implements Function1<SparkSessionExtensions, BoxedUnit> {
  @Override
  public BoxedUnit apply(SparkSessionExtensions extensions) {
    ExtensionInstaller.installRules(extensions);
    return BoxedUnit.UNIT;
  }
}
