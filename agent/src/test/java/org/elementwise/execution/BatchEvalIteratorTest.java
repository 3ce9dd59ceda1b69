package org.elementwise.execution;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.elementwise.execution.TestValues.createArray;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.spark.TaskKilledException;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Compares whole programs with Spark's interpreter, on arrays of skewed sizes and under memory
 * limits that truncate almost every batch.
 */
class BatchEvalIteratorTest {
  private static final long[] MAX_RETAINED_BYTES = {1, 700, 20_000, Long.MAX_VALUE};
  private static final int SEED_COUNT = 3;
  private static final int ROW_COUNT = 40;

  /** All input integers are distinct, so no query needs the same UDF call twice. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "transform(v, (x, i) -> repeat('a', f(x, i) * 5))",
        "transform(v, x -> concat(repeat('a', f(x)), repeat('b', g(x)), repeat('c', f(x))))",
        "transform(v, x -> if(x % 3 = 0, repeat('a', f(x)), repeat('b', n % 50)))",
        "transform(v, x -> coalesce(if(x % 2 = 0, 'a', null), repeat('b', f(x))))",
        "transform(v, x -> concat(repeat('a', f(x)), rand(7)))",
        "transform(v, x -> transform(slice(v, 1, 4), y -> repeat('a', f(x, y))))",
        "transform(v, x -> exists(slice(v, 1, 9), y -> length(repeat('a', f(x, y))) > 80))",
        "transform(v, x -> aggregate(slice(v, 1, 4), repeat('a', g(x)), (a, y) -> repeat('b', f(a, x, y))))",
        "transform(v, x -> array_sort(slice(v, 1, 5), (a, b) -> length(repeat('a', f(x, a))) - length(repeat('a', f(x, b)))))",
        "transform(filter(v, x -> length(repeat('a', f(x))) > 50), x -> repeat('b', g(x)))",
        "zip_with(v, slice(v, 2, 3), (x, y) -> repeat('a', f(x, y)))",
        "map_filter(map_from_arrays(v, v), (k, x) -> length(repeat('a', f(k))) > 50)",
        "transform_keys(map_from_arrays(v, v), (k, x) -> concat(k, repeat('a', f(x))))",
        "map_zip_with(map_from_arrays(v, v), map(n, 1), (k, x, y) -> repeat('a', f(k, x, y)))",
        "exists(v, x -> length(repeat('a', f(x))) > 95)",
        "forall(v, x -> length(repeat('a', f(x))) > if(x % 7 = 0, null, 3))",
        "aggregate(v, '', (a, x) -> concat(a, repeat('a', f(x))), a -> repeat('b', g(a, n)))",
        "aggregate(v, 0D, (a, x) -> a / 2 + rand(7) + length(repeat('a', f(x))))",
        "aggregate(v, repeat('a', g(n)), (a, x) -> repeat('b', g(repeat('c', f(a, x)), x)))",
        "aggregate(v, 0, (a, x) -> if(a % 2 = 0, length(repeat('a', f(x))), g(a, x)))",
        "array_sort(v, (a, b) -> length(repeat('a', f(a))) - length(repeat('a', f(b))))",
        "array_sort(v, (a, b) -> transform(array(1), y -> f(a, y))[0] - transform(array(1), z -> f(b, z))[0])",
        "array_sort(v, (a, b) -> f(transform(array(a), y -> y + 1)[0]) - f(transform(array(b), y -> y + 1)[0]))",
        "array_sort(v, (a, b) -> if(a % 3 = b % 3, transform(array(a), y -> f(y))[0] - transform(array(b), y -> f(y))[0], a % 3 - b % 3))",
        "array_sort(v, (a, b) -> length(repeat('a', f(a, b))) * 0 + a % 10 - b % 10)",
        "array_sort(v, (a, b) -> if(a % 3 = b % 3, length(repeat('a', f(a))) - length(repeat('a', f(b))), a % 3 - b % 3))",
        "array(repeat('a', f(n)), cast(transform(v, x -> repeat('b', g(x))) AS string), repeat('c', g(n)))"
      })
  void matchesSparkAndRepeatsNoCall(String columnSql) {
    JvmUdfQuery query = new JvmUdfQuery(columnSql);
    for (int seed = 0; seed < SEED_COUNT; seed++) {
      List<InternalRow> rows = createSkewedRows(seed);
      List<Object> expectedValues = collectValues(query.evaluateWithSpark(rows));
      for (long maxRetainedBytes : MAX_RETAINED_BYTES) {
        assertThat(collectValues(query.evaluateWithProgram(rows, maxRetainedBytes)))
            .as("seed %d, maxRetainedBytes %d", seed, maxRetainedBytes)
            .isEqualTo(expectedValues);
        assertThat(query.udfCalls)
            .as("seed %d, maxRetainedBytes %d", seed, maxRetainedBytes)
            .isNotEmpty()
            .doesNotHaveDuplicates();
      }
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "transform(v, x -> repeat('a', f(x)))",
        "forall(v, x -> length(repeat('a', f(x))) >= 0)",
        "aggregate(v, '', (a, x) -> repeat('a', f(x)))",
        "aggregate(v, '', (a, x) -> repeat('a', f(a, x)))"
      })
  void throwsFirstErrorAfterReturningEarlierRows(String columnSql) {
    JvmUdfQuery query = new JvmUdfQuery(columnSql);
    List<InternalRow> rows = createSkewedRows(0);
    rows.add(20, createRow(0, createArray(1, -2, -3)));
    rows.add(21, createRow(0, createArray(-4)));
    for (long maxRetainedBytes : MAX_RETAINED_BYTES) {
      Iterator<Object> values = query.evaluateWithProgram(rows, maxRetainedBytes);
      List<Object> returnedValues = new ArrayList<>();
      assertThatThrownBy(() -> values.forEachRemaining(returnedValues::add))
          .hasMessageEndingWith("-2]");
      assertThat(returnedValues)
          .isEqualTo(collectValues(query.evaluateWithSpark(rows.subList(0, 20))));
    }
  }

  @Test
  void ignoresErrorAfterShortCircuit() {
    JvmUdfQuery query = new JvmUdfQuery("exists(v, x -> f(x) >= 0)");
    List<InternalRow> rows = List.of(createRow(0, createArray(1, -1)));
    assertThat(collectValues(query.evaluateWithProgram(rows, Long.MAX_VALUE)))
        .containsExactly(true);
  }

  @Test
  void boundsSpeculativeCallsOfExists() {
    JvmUdfQuery query = new JvmUdfQuery("exists(v, x -> f(x) >= 0 AND x = 20)");
    List<InternalRow> rows =
        List.of(createRow(0, createArray(IntStream.rangeClosed(1, 10_000).boxed().toArray())));
    assertThat(collectValues(query.evaluateWithProgram(rows, Long.MAX_VALUE)))
        .containsExactly(true);
    assertThat(query.udfCalls).hasSizeBetween(20, 44);
  }

  @Test
  void boundsUnreturnedResultsWhenValuesBecomeLarge() {
    // Each call of g follows the allocation of one string of x bytes.
    JvmUdfQuery query = new JvmUdfQuery("transform(v, x -> struct(repeat('a', x), g(x)))");
    int maxRetainedBytes = 50_000;
    int largeValueBytes = 10_000;
    List<InternalRow> rows =
        new ArrayList<>(Collections.nCopies(100, createRow(0, createArray(1))));
    rows.addAll(Collections.nCopies(400, createRow(0, createArray(largeValueBytes))));
    Iterator<Object> values = query.evaluateWithProgram(rows, maxRetainedBytes);
    for (int rowIndex = 0; rowIndex < rows.size(); rowIndex++) {
      values.next();
      int unreturnedLargeCount = query.udfCalls.size() - Math.max(100, rowIndex);
      assertThat(unreturnedLargeCount).isLessThanOrEqualTo(3 * maxRetainedBytes / largeValueBytes);
    }
    assertThat(values.hasNext()).isFalse();
  }

  @Test
  void shrinksBatchesThatNeedNoPython() {
    int valueBytes = 10_000;
    JvmUdfQuery query = new JvmUdfQuery("transform(v, x -> struct(repeat('a', x), g(x)))");
    List<InternalRow> rows = Collections.nCopies(500, createRow(0, createArray(valueBytes)));
    Iterator<Object> values = query.evaluateWithProgram(rows, Long.MAX_VALUE);
    for (int rowIndex = 0; rowIndex < rows.size(); rowIndex++) {
      values.next();
      assertThat((long) (query.udfCalls.size() - rowIndex) * valueBytes)
          .isLessThanOrEqualTo(MemoryLimits.TARGET_JVM_BATCH_BYTES);
    }
  }

  @Test
  void stopsWhenTaskIsKilled() {
    JvmUdfQuery query = new JvmUdfQuery("transform(v, x -> f(x))");
    Iterator<Object> values = query.evaluateWithProgram(createSkewedRows(0), Long.MAX_VALUE);
    query.task.markInterrupted("Killed by the test");
    assertThatThrownBy(values::hasNext).isInstanceOf(TaskKilledException.class);
    assertThat(query.udfCalls).isEmpty();
  }

  /** Returns rows whose arrays are mostly short, and sometimes null or longer than a chunk. */
  private static List<InternalRow> createSkewedRows(int seed) {
    Random random = new Random(seed);
    List<InternalRow> rows = new ArrayList<>();
    for (int rowIndex = 1; rowIndex <= ROW_COUNT; rowIndex++) {
      int length = random.nextInt(random.nextInt(8) == 0 ? 150 : 5);
      int firstValue = 1000 * rowIndex;
      List<Integer> elements =
          new ArrayList<>(
              IntStream.rangeClosed(firstValue + 1, firstValue + length).boxed().toList());
      Collections.shuffle(elements, random);
      rows.add(
          createRow(firstValue, random.nextInt(10) == 0 ? null : createArray(elements.toArray())));
    }
    return rows;
  }

  private static InternalRow createRow(int number, ArrayData array) {
    return new GenericInternalRow(new Object[] {number, array});
  }

  private static List<Object> collectValues(Iterator<Object> iterator) {
    List<Object> values = new ArrayList<>();
    iterator.forEachRemaining(values::add);
    return values;
  }
}
