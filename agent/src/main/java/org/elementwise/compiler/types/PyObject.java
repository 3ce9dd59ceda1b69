package org.elementwise.compiler.types;

import org.jspecify.annotations.Nullable;

/**
 * A Python value other than None, a number, a string or a collection. Operations that accept any
 * value, such as {@code ==} and {@code str}, delegate to these methods, so a new type needs only an
 * implementation and a {@link PyType}. By default, each {@linkplain Fallback falls back} to Python.
 */
public interface PyObject {
  /** Returns a data attribute, such as the {@code year} of a date. */
  default @Nullable Object getAttribute(String name) {
    throw Fallback.getException();
  }

  default boolean isTruthy() {
    throw Fallback.getException();
  }

  /** Evaluates {@code this == other}. */
  default boolean isEqualTo(Object other) {
    return compareWith(other) == 0;
  }

  /** Orders this value and {@code other}, with the result convention of a Java comparator. */
  default int compareWith(@Nullable Object other) {
    throw Fallback.getException();
  }

  /** See {@link PyComparisons#toHashKey}. */
  default Object toHashKey() {
    throw Fallback.getException();
  }

  /** Evaluates {@code str(this)}. */
  default String toStr() {
    throw Fallback.getException();
  }
}
