package org.elementwise.shims;

import java.util.Map;
import org.apache.spark.QueryContext;
import org.apache.spark.SparkException;
import org.apache.spark.SparkThrowable;
import org.apache.spark.api.python.PythonException;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;

/**
 * Creates the exceptions that Spark itself would throw, so that PySpark converts them to the usual
 * Python exception types. Also serializes and rethrows exceptions.
 */
public final class SparkErrors {
  /**
   * Up to Spark 4.1, PySpark recognizes the exception of a UDF only if its stack trace has a frame
   * in the package {@code org.apache.spark.sql.execution.python}.
   */
  private static final StackTraceElement PYTHON_UDF_STACK_FRAME =
      new StackTraceElement(
          "org.apache.spark.sql.execution.python.EvalPythonExec", "eval", null, -1);

  private SparkErrors() {}

  /** Returns an exception that PySpark raises as a {@code PythonException} with the traceback. */
  public static Exception createPythonException(String traceback) {
    ReflectiveMember constructor = ReflectiveMember.PYTHON_EXCEPTION;
    // The constructor is (message, cause) up to Spark 4.1. Since 4.2 it takes an error class.
    boolean takesErrorClass = constructor.resolve().getExplicitParameterCount() != 2;
    Exception exception =
        takesErrorClass
            ? constructor.invokeStatic(
                Exception.class,
                "PYTHON_EXCEPTION",
                ScalaConverters.toScalaMap(
                    Map.of(
                        "msg",
                        "An exception was thrown from the Python worker",
                        "traceback",
                        traceback)),
                /* cause */ null,
                new QueryContext[0],
                /* summary */ "")
            : constructor.invokeStatic(Exception.class, traceback, /* cause */ null);
    exception.setStackTrace(new StackTraceElement[] {PYTHON_UDF_STACK_FRAME});
    return exception;
  }

  /**
   * Returns the exception to throw for {@code error} on the driver. Up to Spark 4.1, where {@link
   * PythonException} is not a {@link SparkThrowable}, PySpark recognizes it only as the cause of
   * another exception. Spark's scheduler adds that wrapper to a task's error, and this method adds
   * it to an error on the driver.
   */
  public static Exception wrapForDriver(Exception error) {
    return error instanceof PythonException && !(error instanceof SparkThrowable)
        ? new SparkException("A Python UDF failed on the driver: " + error.getMessage(), error)
        : error;
  }

  /** Returns an {@code AnalysisException} with no error class. */
  public static Exception createAnalysisException(String message) {
    return ReflectiveMember.ANALYSIS_EXCEPTION.invokeStatic(
        Exception.class,
        message,
        /* line */ ScalaConverters.toOption(null),
        /* startPosition */ ScalaConverters.toOption(null),
        /* cause */ ScalaConverters.toOption(null),
        /* errorClass */ ScalaConverters.toOption(null),
        /* messageParameters */ ScalaConverters.toScalaMap(Map.of()),
        new QueryContext[0]);
  }

  /**
   * Returns the exception that {@code expression} throws for {@code input}. When the agent's own
   * evaluation detects an error, such as an overflow, this yields Spark's exception for it, with
   * the error class and query context.
   *
   * @throws IllegalStateException if the evaluation succeeds
   */
  public static Exception evaluateExpectingError(Expression expression, InternalRow input) {
    try {
      expression.eval(input);
    } catch (Exception expectedError) {
      return expectedError;
    }
    throw new IllegalStateException(expression.prettyName() + " was expected to fail");
  }

  public static byte[] serialize(Throwable error) {
    return org.apache.spark.util.Utils.serialize(error);
  }

  public static Throwable deserialize(byte[] serializedError) {
    return org.apache.spark.util.Utils.deserialize(
        serializedError, Thread.currentThread().getContextClassLoader());
  }

  /**
   * Throws {@code error} unwrapped, even if it is a checked exception, as Scala code can. It never
   * returns; the return type allows {@code throw rethrow(error)}.
   */
  @SuppressWarnings("unchecked") // T is inferred as RuntimeException, and the cast is erased.
  public static <T extends Throwable> RuntimeException rethrow(Throwable error) throws T {
    throw (T) error;
  }
}
