package org.elementwise.compiler.types;

import java.util.Iterator;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Creates the Java iterators that represent Python iterators. */
public final class PyIterators {
  private PyIterators() {}

  /**
   * Returns an iterator that delegates to {@code hasNext} and {@code next}.
   *
   * <p>A compiled UDF calls {@code hasNext} exactly once per item, so {@code hasNext} may advance
   * the iterator. A UDF may also call it again after the last item, and that result is not cached:
   * in Python, an exhausted {@code zip} still consumes an item from its leading iterators on each
   * attempt.
   */
  public static Iterator<@Nullable Object> of(
      BooleanSupplier hasNext, Supplier<@Nullable Object> next) {
    return new Iterator<>() {
      @Override
      public boolean hasNext() {
        return hasNext.getAsBoolean();
      }

      @Override
      public @Nullable Object next() {
        return next.get();
      }
    };
  }
}
