package org.elementwise.backport;

import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Backports of {@link Stream} methods that were added after Java 8. */
public final class StreamBackport {
  private StreamBackport() {}

  public static <T> List<T> toList(Stream<T> stream) {
    return Collections.unmodifiableList(stream.collect(Collectors.toList()));
  }
}
