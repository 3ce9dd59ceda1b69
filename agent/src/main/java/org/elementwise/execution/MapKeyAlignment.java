package org.elementwise.execution;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.GenericArrayData;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.types.DataType;

/**
 * The union of the keys of two maps, in the order of {@code map_zip_with}: the keys of the left
 * map, followed by those that only the right map has.
 *
 * @param entryIndexes for the left and the right map, the index of the entry for each of {@code
 *     keys}, or -1 if the map lacks that key
 */
record MapKeyAlignment(ArrayData keys, int[][] entryIndexes) {
  /**
   * @param keyType a type for which {@code equals} agrees with SQL equality
   */
  static MapKeyAlignment of(DataType keyType, MapData leftMap, MapData rightMap) {
    int maxKeyCount = leftMap.numElements() + rightMap.numElements();
    Map<Object, Integer> keyIndexes = new HashMap<>(2 * maxKeyCount);
    Object[] keys = new Object[maxKeyCount];
    int[][] entryIndexes = new int[2][maxKeyCount];
    for (int mapOrdinal = 0; mapOrdinal < 2; mapOrdinal++) {
      Arrays.fill(entryIndexes[mapOrdinal], -1);
      ArrayData mapKeys = (mapOrdinal == 0 ? leftMap : rightMap).keyArray();
      for (int entryIndex = 0; entryIndex < mapKeys.numElements(); entryIndex++) {
        Object key = mapKeys.get(entryIndex, keyType);
        int keyIndex = keyIndexes.computeIfAbsent(key, _ -> keyIndexes.size());
        // A map that was read from a file may have duplicate keys. The first entry is used.
        if (entryIndexes[mapOrdinal][keyIndex] < 0) {
          keys[keyIndex] = key;
          entryIndexes[mapOrdinal][keyIndex] = entryIndex;
        }
      }
    }
    Arrays.setAll(
        entryIndexes, mapOrdinal -> Arrays.copyOf(entryIndexes[mapOrdinal], keyIndexes.size()));
    return new MapKeyAlignment(
        new GenericArrayData(Arrays.copyOf(keys, keyIndexes.size())), entryIndexes);
  }
}
