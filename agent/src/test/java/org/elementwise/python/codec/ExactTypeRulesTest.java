package org.elementwise.python.codec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.elementwise.python.TestColumns.formatRows;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Set;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.elementwise.compiler.UdfCompiler;
import org.elementwise.compiler.ir.MarshalConstantReader;
import org.elementwise.compiler.ir.UnsupportedUdfException;
import org.elementwise.compiler.runtime.CompiledUdf;
import org.elementwise.python.PythonTestWorker;
import org.elementwise.python.TranslationResponse;
import org.elementwise.python.protocol.MarshalFormat;
import org.elementwise.udf.UdfCallSite;
import org.elementwise.udf.UdfCallSite.ConversionMode;
import org.elementwise.util.DataTypeUtils;
import org.elementwise.vector.ValueVector;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * A result skips Spark's coercion only if it exactly matches its declared type. Three pieces of
 * code decide that, each on its own representation of a value: the marshal codec, the type check of
 * replayed loops, and compiled UDFs. This runs them all on one table.
 */
class ExactTypeRulesTest {
  private static final String MISMATCH = "MISMATCH";

  /**
   * Compiled code cannot capture a bytearray, and applies these coercions itself. The integration
   * tests compare them with Spark's.
   */
  private static final Set<String> OTHER_RULES_WHEN_COMPILED =
      Set.of(
          "binary bytearray(b'a')",
          "double 1",
          "string 1",
          "decimal(3,1) Decimal('0.05')",
          "date datetime(2024, 1, 1)",
          "timestamp datetime(2024, 1, 1).astimezone()");

  @AutoClose private static PythonTestWorker worker;

  @BeforeAll
  static void startWorker() throws IOException {
    worker = new PythonTestWorker();
  }

  /** The columns are the type, a Python value, and that value cast to a string or else MISMATCH. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          boolean | True | true
          boolean | 1 | MISMATCH
          tinyint | -128 | -128
          tinyint | 127 | 127
          tinyint | -129 | MISMATCH
          tinyint | 128 | MISMATCH
          smallint | -32768 | -32768
          smallint | 32768 | MISMATCH
          int | 2147483647 | 2147483647
          int | -2147483649 | MISMATCH
          int | None | null
          int | True | MISMATCH
          int | 1.0 | MISMATCH
          int | '1' | MISMATCH
          bigint | -9223372036854775808 | -9223372036854775808
          bigint | 9223372036854775807 | 9223372036854775807
          bigint | 9223372036854775808 | MISMATCH
          bigint | -9223372036854775809 | MISMATCH
          bigint | 2**64 + 1 | MISMATCH
          bigint | type('Subclass', (int,), {})(1) | MISMATCH
          float | 0.1 | 0.1
          float | 16777217.0 | 1.6777216E7
          float | 1e999 | Infinity
          float | 1e39 | MISMATCH
          double | -0.0 | -0.0
          double | 1 | MISMATCH
          string | 'é' | é
          string | '\\ud800' | MISMATCH
          string | b'a' | MISMATCH
          string | 1 | MISMATCH
          array<tinyint> | [-128, None, 127] | [-128, null, 127]
          array<tinyint> | [128] | MISMATCH
          array<tinyint> | [True] | MISMATCH
          array<int> | (1, 2) | MISMATCH
          array<string> | 'ab' | MISMATCH
          array<string> | ['\\udfff'] | MISMATCH
          array<array<float>> | [[0.1], [], None] | [[0.1], [], null]
          struct<n:int not null,s:string> | (1, None) | {1, null}
          struct<n:int not null,s:string> | {'n': 1, 'other': 2} | {1, null}
          struct<n:int not null,s:string> | (None, 'a') | MISMATCH
          struct<n:int not null,s:string> | {'s': 'a'} | MISMATCH
          struct<n:int not null,s:string> | (1,) | MISMATCH
          struct<n:int not null,s:string> | (1, 'a', 2) | MISMATCH
          struct<n:int not null,s:string> | [1, 'a'] | MISMATCH
          array<struct<v:array<int>>> | [([1],), None] | [{[1]}, null]
          map<string,tinyint> | {'b': 1, 'a': None} | {b -> 1, a -> null}
          map<string,tinyint> | {'a': 128} | MISMATCH
          map<string,tinyint> | {None: 1} | MISMATCH
          map<string,tinyint> | [('a', 1)] | MISMATCH
          binary | b'a' | a
          binary | bytearray(b'a') | a
          binary | memoryview(b'a') | MISMATCH
          decimal(3,1) | Decimal('-99.9') | -99.9
          decimal(3,1) | Decimal('100') | MISMATCH
          decimal(3,1) | Decimal('0.05') | MISMATCH
          decimal(3,1) | Decimal('NaN') | MISMATCH
          decimal(3,1) | '1.5' | MISMATCH
          date | date(9999, 12, 31) | 9999-12-31
          date | datetime(2024, 1, 1) | MISMATCH
          date | 1 | MISMATCH
          timestamp | datetime(1969, 12, 31, 23, 59, 59, 1) | 1969-12-31 23:59:59.000001
          timestamp | datetime(2024, 1, 1).astimezone() | MISMATCH
          """)
  void allChecksAgree(String ddl, String value, String expected) {
    DataType type = DataType.fromDDL(ddl);
    assertThat(decodeMarshalled("try_marshal_results([" + value + "], '%s')", type))
        .as("marshal codec")
        .isEqualTo(expected);
    if (DataTypeUtils.hasPythonSemantics(type)) {
      assertThat(runReplayCheck(value, type)).as("replay").isEqualTo(expected);
    }
    if (UdfCompiler.supportsType(type) && !OTHER_RULES_WHEN_COMPILED.contains(ddl + " " + value)) {
      assertThat(runCompiled(value, type)).as("compiled UDF").isEqualTo(expected);
    }
  }

  private static String decodeMarshalled(String expressionFormat, DataType type) {
    try {
      return formatMarshalled(expressionFormat, type);
    } catch (MarshalFormat.TypeMismatchException _) {
      return MISMATCH;
    }
  }

  /** The JVM must not find a mismatch here: inside a replayed loop, it never sees the value. */
  private static String runReplayCheck(String value, DataType type) {
    return formatMarshalled("try_replay_type_check(" + value + ", '%s')", type);
  }

  /** Evaluates a Python expression that returns a marshalled list of one value, or None. */
  private static String formatMarshalled(String expressionFormat, DataType type) {
    byte[] list =
        (byte[])
            worker.evaluateExpression(
                expressionFormat.formatted(type.json()), DataTypes.BinaryType);
    return list == null
        ? MISMATCH
        : formatRows(MarshalResultDecoder.decodeList(type, ByteBuffer.wrap(list))).getFirst();
  }

  /**
   * Compiles a UDF that returns {@code value}. Rejecting it and falling back both mean MISMATCH.
   */
  private static String runCompiled(String value, DataType type) {
    UdfCallSite callSite =
        PythonTestWorker.createCallSite("(lambda value: lambda: value)(" + value + ")", type);
    TranslationResponse translation = worker.getClient().translateFunction(callSite, 100);
    if (!translation.unsupportedReason().isEmpty()) {
      return MISMATCH;
    }
    try {
      List<?> constants = MarshalConstantReader.readSequence(translation.marshalledConstants());
      CompiledUdf udf =
          UdfCompiler.compile(
              translation.marshalledIr(),
              constants,
              List.of(),
              type,
              ConversionMode.ARROW_OPTIMIZED,
              true);
      ValueVector results = new ValueVector(type, 1);
      udf.bindArguments(List.of());
      return udf.evaluateRow(results, 0) ? formatRows(results).getFirst() : MISMATCH;
    } catch (UnsupportedUdfException _) {
      return MISMATCH;
    }
  }
}
