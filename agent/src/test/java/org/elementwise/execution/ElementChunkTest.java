package org.elementwise.execution;

import static org.assertj.core.api.Assertions.assertThat;
import static org.elementwise.execution.TestValues.createChunk;

import java.util.stream.IntStream;
import org.elementwise.vector.SelectionVectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ElementChunkTest {
  private final ElementChunk chunk = createChunk(2, 1, 3);

  @Test
  void findsSegmentOfEachRow() {
    assertThat(IntStream.range(0, 8).map(chunk::findSegment))
        .containsExactly(0, 0, 1, 2, 2, 2, 3, 3);
  }

  @ParameterizedTest
  @CsvSource({"1, 1, 1", "2, 1, 2", "3, 2, 1", "5, 3, 2", "6, 3, 3"})
  void takeRowsShortensLastSegment(int rowCount, int expectedSegmentCount, int expectedLastLength) {
    ElementChunk prefix = chunk.takeRows(rowCount);
    assertThat(prefix.selectRows()).isEqualTo(SelectionVectors.ofRange(0, rowCount));
    assertThat(prefix.copyCollectionIndexes()).hasSize(expectedSegmentCount);
    assertThat(prefix.getSegmentLength(expectedSegmentCount - 1)).isEqualTo(expectedLastLength);
    assertThat(chunk.startRows()).containsExactly(0, 2, 3, 6);
  }
}
