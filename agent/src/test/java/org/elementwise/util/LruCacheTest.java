package org.elementwise.util;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Tests the eviction order of a full cache with two entries. */
class LruCacheTest {
  private final Map<String, Integer> cache = LruCache.create(2);

  @BeforeEach
  void fillCache() {
    cache.put("a", 1);
    cache.put("b", 2);
  }

  @Test
  void evictsTheOldestEntry() {
    cache.put("c", 3);
    assertThat(cache).containsOnlyKeys("b", "c");
  }

  @Test
  void countsALookupAsAUse() {
    assertThat(cache.get("a")).isEqualTo(1);
    cache.put("c", 3);
    assertThat(cache).containsOnlyKeys("a", "c");
  }

  @Test
  void evictsNothingWhenAValueIsReplaced() {
    cache.put("b", 3);
    assertThat(cache).isEqualTo(Map.of("a", 1, "b", 3));
  }
}
