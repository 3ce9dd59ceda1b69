package org.elementwise.execution;

import static org.assertj.core.api.Assertions.assertThat;
import static org.elementwise.execution.TestValues.createChunk;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.function.IntBinaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BatchedMergeSortTest {
  private static final int TRIAL_COUNT = 200;

  private final Random random = new Random(1);
  private int batchCount;
  private int comparisonCount;

  @ParameterizedTest
  @ValueSource(ints = {1, 3, 1_000_000})
  void matchesStableListSort(int distinctKeyCount) {
    for (int trial = 0; trial < TRIAL_COUNT; trial++) {
      ElementChunk chunk = createRandomChunk();
      int[] keys = random.ints(chunk.getRowCount(), 0, distinctKeyCount).toArray();
      int[] permutation =
          sortChunk(chunk, (leftRow, rightRow) -> Integer.compare(keys[leftRow], keys[rightRow]));
      for (int segmentIndex = 0; segmentIndex < chunk.segmentCount(); segmentIndex++) {
        List<Integer> expectedRows = getSegment(chunk, chunk.selectRows(), segmentIndex);
        expectedRows.sort(Comparator.comparingInt(rowId -> keys[rowId]));
        assertThat(getSegment(chunk, permutation, segmentIndex)).isEqualTo(expectedRows);
      }
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 17, 64, 1000})
  void makesAtMostNLogNComparisons(int length) {
    int[] keys = random.ints(length).toArray();
    sortChunk(
        createChunk(length), (leftRow, rightRow) -> Integer.compare(keys[leftRow], keys[rightRow]));
    int ceilLog2 = Integer.SIZE - Integer.numberOfLeadingZeros(length - 1);
    assertThat(comparisonCount).isBetween(length - 1, length * ceilLog2);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 500})
  void boundsBatchCountByArrayLength(int arrayCount) {
    int length = 32;
    ElementChunk chunk = createChunk(IntStream.range(0, arrayCount).map(_ -> length).toArray());
    int[] keys = random.ints(chunk.getRowCount()).toArray();
    sortChunk(chunk, (leftRow, rightRow) -> Integer.compare(keys[leftRow], keys[rightRow]));
    assertThat(batchCount).isLessThan(2 * length);
  }

  @Test
  void passesLaterElementAsLeftOperandAndNoPairTwice() {
    List<List<Integer>> pairs = new ArrayList<>();
    sortChunk(
        createChunk(40, 7),
        (leftRow, rightRow) -> {
          pairs.add(List.of(leftRow, rightRow));
          return random.nextInt(3) - 1;
        });
    assertThat(pairs).doesNotHaveDuplicates().allMatch(pair -> pair.get(0) > pair.get(1));
  }

  @Test
  void failedComparisonAbortsOnlyItsSegment() {
    ElementChunk chunk = createChunk(5, 8, 3);
    List<Integer> failedSegmentRows = new ArrayList<>();
    int[] permutation =
        sortChunk(
            chunk,
            (leftRow, rightRow) -> {
              if (chunk.findSegment(leftRow) == 1) {
                failedSegmentRows.add(leftRow);
              }
              return leftRow == 6
                  ? BatchedMergeSort.COMPARISON_FAILED
                  : Integer.compare(rightRow, leftRow);
            });
    assertThat(getSegment(chunk, permutation, 0)).containsExactly(4, 3, 2, 1, 0);
    assertThat(getSegment(chunk, permutation, 2)).containsExactly(15, 14, 13);
    assertThat(failedSegmentRows).as("rows of the first batch only").containsExactly(6, 8, 10, 12);
  }

  @Test
  void keepsRowsInTheirSegmentsAfterFailedComparisons() {
    for (int trial = 0; trial < TRIAL_COUNT; trial++) {
      ElementChunk chunk = createRandomChunk();
      int[] permutation =
          sortChunk(
              chunk,
              (_, _) ->
                  random.nextInt(50) == 0
                      ? BatchedMergeSort.COMPARISON_FAILED
                      : random.nextInt(3) - 1);
      assertThat(IntStream.of(permutation).map(chunk::findSegment).toArray())
          .isEqualTo(IntStream.of(chunk.selectRows()).map(chunk::findSegment).toArray());
    }
  }

  @Test
  void returnsPermutationForInconsistentComparator() {
    for (int trial = 0; trial < TRIAL_COUNT; trial++) {
      ElementChunk chunk = createRandomChunk();
      int[] permutation = sortChunk(chunk, (_, _) -> random.nextInt(3) - 1);
      for (int segmentIndex = 0; segmentIndex < chunk.segmentCount(); segmentIndex++) {
        assertThat(getSegment(chunk, permutation, segmentIndex))
            .containsExactlyInAnyOrderElementsOf(
                getSegment(chunk, chunk.selectRows(), segmentIndex));
      }
    }
  }

  private ElementChunk createRandomChunk() {
    return createChunk(random.ints(1 + random.nextInt(6), 1, 40).toArray());
  }

  private int[] sortChunk(ElementChunk chunk, IntBinaryOperator compareRows) {
    return BatchedMergeSort.sortSegments(
        chunk,
        (segmentIndexes, leftRows, rightRows) -> {
          batchCount++;
          comparisonCount += leftRows.length;
          assertThat(IntStream.of(leftRows).map(chunk::findSegment).toArray())
              .isEqualTo(segmentIndexes);
          return IntStream.range(0, leftRows.length)
              .map(index -> compareRows.applyAsInt(leftRows[index], rightRows[index]))
              .toArray();
        });
  }

  private static List<Integer> getSegment(ElementChunk chunk, int[] rowIds, int segmentIndex) {
    return new ArrayList<>(
        Arrays.stream(rowIds, chunk.startRows()[segmentIndex], chunk.startRows()[segmentIndex + 1])
            .boxed()
            .toList());
  }
}
