package org.elementwise.execution;

import static org.assertj.core.api.Assertions.assertThat;
import static org.elementwise.execution.TestValues.createMap;

import java.util.List;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.unsafe.types.UTF8String;
import org.junit.jupiter.api.Test;

class MapKeyAlignmentTest {
  @Test
  void listsLeftKeysBeforeKeysOfRightMapOnly() {
    MapKeyAlignment alignment = alignKeys(List.of("c", "a"), List.of("b", "c", "d"));
    assertThat(alignment.keys().array())
        .extracting(Object::toString)
        .containsExactly("c", "a", "b", "d");
    assertThat(alignment.entryIndexes()).isDeepEqualTo(new int[][] {{0, 1, -1, -1}, {1, -1, 0, 2}});
  }

  @Test
  void usesFirstEntryOfDuplicateKey() {
    MapKeyAlignment alignment = alignKeys(List.of("a", "a", "b"), List.of("b", "b"));
    assertThat(alignment.entryIndexes()).isDeepEqualTo(new int[][] {{0, 2}, {-1, 0}});
  }

  @Test
  void alignsEmptyMaps() {
    assertThat(alignKeys(List.of(), List.of()).keys().numElements()).isZero();
    assertThat(alignKeys(List.of(), List.of("a")).entryIndexes())
        .isDeepEqualTo(new int[][] {{-1}, {0}});
  }

  private static MapKeyAlignment alignKeys(List<String> leftKeys, List<String> rightKeys) {
    return MapKeyAlignment.of(
        DataTypes.StringType, createIdentityMap(leftKeys), createIdentityMap(rightKeys));
  }

  private static MapData createIdentityMap(List<String> keys) {
    List<UTF8String> strings = keys.stream().map(UTF8String::fromString).toList();
    return createMap(strings, strings);
  }
}
