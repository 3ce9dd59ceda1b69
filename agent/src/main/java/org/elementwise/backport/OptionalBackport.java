package org.elementwise.backport;

import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Backports of {@link Optional} methods that were added after Java 8. */
public final class OptionalBackport {
  private OptionalBackport() {}

  public static boolean isEmpty(Optional<?> optional) {
    return !optional.isPresent();
  }

  public static <T> Optional<T> or(Optional<T> optional, Supplier<Optional<T>> supplier) {
    return optional.isPresent() ? optional : supplier.get();
  }

  public static <T> T orElseThrow(Optional<T> optional) {
    return optional.get();
  }

  public static <T> Stream<T> stream(Optional<T> optional) {
    return optional.map(Stream::of).orElseGet(Stream::empty);
  }
}
