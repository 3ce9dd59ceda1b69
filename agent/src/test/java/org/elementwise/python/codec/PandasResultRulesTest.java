package org.elementwise.python.codec;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.elementwise.python.PythonTestWorker;
import org.elementwise.vector.ValueVector;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The JVM, for compiled UDFs, and the Python runtime each decide whether a batch of results may
 * skip the legacy conversion through pandas. Either may refuse a batch that the other accepts, but
 * neither may accept one that pandas would change.
 */
class PandasResultRulesTest {
  @AutoClose private static PythonTestWorker worker;

  @BeforeAll
  static void startWorker() throws IOException {
    worker = new PythonTestWorker();
  }

  /** The columns are the type, the results, and whether the JVM and Python skip the conversion. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          boolean | [True, None, False] | true | true
          string | ['a', None, ''] | true | true
          double | [-0.0, None, 1e999] | true | true
          double | [1.0, float('nan')] | false | false
          float | [float('nan')] | false | false
          int | [1, None, -2**31] | true | true
          bigint | [2**53 - 1, 1 - 2**53, None] | true | true
          bigint | [2**53, None] | false | false
          bigint | [-2**53 - 1, None] | false | false
          bigint | [2**63 - 1, -2**63] | false | true
          bigint | [None, None] | true | false
          """)
  void conversionIsSkippedOnlyIfItChangesNothing(
      String ddl, String results, boolean isSkippedByJvm, boolean isSkippedByPython) {
    DataType type = DataType.fromDDL(ddl);
    String arguments = "(%s, '%s')".formatted(results, type.json());
    byte[] list =
        (byte[]) worker.evaluateExpression("try_marshal_results" + arguments, DataTypes.BinaryType);
    ValueVector column = MarshalResultDecoder.decodeList(type, ByteBuffer.wrap(list));
    assertThat(PandasConversionRules.preservesResults(column)).isEqualTo(isSkippedByJvm);

    String pythonRule =
        "import_runtime('invocation.row_codec').pandas_preserves_results(%s, parse_type('%s'))"
            .formatted(results, type.json());
    assertThat(evaluateCondition(pythonRule)).isEqualTo(isSkippedByPython);

    if (isSkippedByJvm || isSkippedByPython) {
      assertThat(evaluateCondition("is_unchanged_by_pandas" + arguments)).isTrue();
    }
  }

  private static boolean evaluateCondition(String expression) {
    return (Boolean) worker.evaluateExpression(expression, DataTypes.BooleanType);
  }
}
