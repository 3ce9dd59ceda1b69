package org.elementwise.python.codec;

import static org.apache.spark.sql.types.DataTypes.IntegerType;
import static org.apache.spark.sql.types.DataTypes.StringType;
import static org.assertj.core.api.Assertions.assertThat;
import static org.elementwise.python.PythonTestWorker.ARROW_OPTIMIZED_EVAL_TYPE;
import static org.elementwise.python.PythonTestWorker.createCallSite;
import static org.elementwise.python.TestColumns.formatRows;
import static org.elementwise.python.TestColumns.parseColumn;

import java.io.IOException;
import java.util.List;
import org.apache.spark.sql.types.DataType;
import org.elementwise.python.PythonTestWorker;
import org.elementwise.python.PythonWorkerClient;
import org.elementwise.udf.UdfCallSite;
import org.elementwise.udf.UdfMetrics;
import org.elementwise.vector.ValueVector;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Columns in Arrow IPC streams go to the real Python runtime and back. */
class ArrowIpcCodecTest {
  private static final int PANDAS_EVAL_TYPE = 200;
  private static final int PANDAS_ITERATOR_EVAL_TYPE = 204;

  @AutoClose private static PythonTestWorker worker;

  @BeforeAll
  static void startWorker() throws IOException {
    worker = new PythonTestWorker();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          bigint | [1, null, -3]
          string | ["é", null, ""]
          decimal(5,2) | [1.5, null]
          array<array<string>> | [[["a", null], null], [], null]
          map<string,string> | [{"b": "x", "a": null}, null]
          """)
  void pandasUdfReturnsItsArgument(String ddl, String json) {
    DataType type = DataType.fromDDL(ddl);
    ValueVector column = parseColumn(type, json);
    UdfCallSite identity = createCallSite(PANDAS_EVAL_TYPE, "lambda series: series", type, type);
    assertThat(formatRows(worker.callUdf(identity, column))).isEqualTo(formatRows(column));
  }

  @Test
  void argumentOutsideTheRawRangeIsConvertedByArrow() {
    DataType type = DataType.fromDDL("date");
    UdfCallSite print = createCallSite(ARROW_OPTIMIZED_EVAL_TYPE, "str", StringType, type);
    ValueVector dates = parseColumn(type, "[\"1970-01-02\", \"+10000-01-01\", null]");
    assertThat(formatRows(worker.callUdf(print, dates)))
        .containsExactly("1970-01-02", "error", "None");
  }

  @Test
  void mismatchedResultFailsOnlyItsRow() {
    UdfCallSite callSite =
        createCallSite(ARROW_OPTIMIZED_EVAL_TYPE, "lambda n: n or [n]", IntegerType, IntegerType);
    assertThat(formatRows(worker.callUdf(callSite, parseColumn(IntegerType, "[1, 0, 3]"))))
        .containsExactly("1", "error", "3");
  }

  @Test
  void iteratorUdfThatReadsAheadYieldsAfterItsInputEnds() {
    UdfCallSite callSite =
        createCallSite(
            PANDAS_ITERATOR_EVAL_TYPE,
            "lambda batches: (series * 2 for series in list(batches))",
            IntegerType,
            IntegerType);
    PythonWorkerClient client = worker.getClient();
    UdfMetrics metrics = UdfMetrics.UNTRACKED;
    List<ValueVector> arguments = List.of(parseColumn(IntegerType, "[1, 2]"));
    assertThat(client.submitBatch(callSite, arguments, 2, metrics)).isZero();
    assertThat(client.pollResult(callSite, 0, metrics)).isFalse();
    assertThat(client.submitBatch(callSite, arguments, 2, metrics)).isEqualTo(2);
    client.endInput(callSite);
    assertThat(formatRows(client.fetchResults(callSite, 1, 3, List::of, metrics)))
        .containsExactly("4", "2", "4");
    client.releaseResults(callSite, 4);
    client.finishIterator(callSite);
  }
}
