package org.elementwise.vector;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SelectionVectorsTest {
  @Test
  void rangeExcludesEndRow() {
    assertThat(SelectionVectors.ofRange(2, 5)).containsExactly(2, 3, 4);
    assertThat(SelectionVectors.ofRange(2, 2)).isEmpty();
  }

  @Test
  void selectMatchingHandlesAllSomeAndNoMatches() {
    assertThat(SelectionVectors.selectMatching(3, _ -> true)).containsExactly(0, 1, 2);
    assertThat(SelectionVectors.selectMatching(5, index -> index % 2 == 1)).containsExactly(1, 3);
    assertThat(SelectionVectors.selectMatching(3, _ -> false)).isEmpty();
  }

  @Test
  void gatherAcceptsRepeatedAndUnorderedIndexes() {
    assertThat(SelectionVectors.gatherRowIds(new int[] {10, 20, 30}, new int[] {2, 0, 2}))
        .containsExactly(30, 10, 30);
  }

  @Test
  void narrowingToAllIndexesDoesNotCopy() {
    int[] selection = {4, 7, 9};
    assertThat(SelectionVectors.narrowSelection(selection, new int[] {0, 1, 2}))
        .isSameAs(selection);
  }

  @Test
  void repeatedNarrowingEqualsFiltering() {
    Random random = new Random(1);
    for (int trial = 0; trial < 200; trial++) {
      int rowCount = random.nextInt(30);
      int[] selection = SelectionVectors.ofRange(0, rowCount);
      int[] expected = IntStream.range(0, rowCount).toArray();
      for (int filterIndex = 0; filterIndex < 3; filterIndex++) {
        int divisor = random.nextInt(2, 40);
        int[] input = selection;
        selection =
            SelectionVectors.narrowSelection(
                input,
                SelectionVectors.selectMatching(
                    input.length, index -> (input[index] + 1) % divisor != 0));
        expected = Arrays.stream(expected).filter(rowId -> (rowId + 1) % divisor != 0).toArray();
        assertThat(selection).isEqualTo(expected);
      }
    }
  }
}
