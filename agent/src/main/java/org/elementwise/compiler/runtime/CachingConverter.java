package org.elementwise.compiler.runtime;

import org.elementwise.compiler.types.Fallback;
import org.jspecify.annotations.Nullable;

/**
 * Converts one argument of a compiled UDF, and caches the conversion of the last input object, or
 * the fact that it {@linkplain Fallback fell back} to Python. In {@code transform(xs, x -> f(x,
 * column))}, the value of {@code column} is the same object for every element of {@code xs}, and is
 * therefore converted only once.
 */
final class CachingConverter {
  private final ArgumentConverter converter;

  /** Whether each call needs its own copy, because the UDF may mutate the converted value. */
  private final boolean needsCopies;

  private @Nullable Object lastInput;
  private @Nullable Object cachedValue;
  private boolean isUnsupported;

  CachingConverter(ArgumentConverter converter, boolean mutatesCollections) {
    this.converter = converter;
    needsCopies = mutatesCollections && converter.isMutable();
  }

  @SuppressWarnings("ReferenceEquality")
  @Nullable Object convertValue(Object input) {
    if (input != lastInput) {
      lastInput = input;
      cachedValue = null;
      Object value = convertOrFallBack(input);
      // Most inputs occur once, so a value that needs copies is cached only on its second use.
      cachedValue = needsCopies ? null : value;
      return value;
    }
    Fallback.require(!isUnsupported);
    if (cachedValue == null) {
      cachedValue = convertOrFallBack(input);
    }
    return needsCopies ? converter.copyValue(cachedValue) : cachedValue;
  }

  /**
   * Must be called after each batch of rows, since Spark may then reuse the last input object for
   * another value.
   */
  void clearCache() {
    lastInput = null;
    cachedValue = null;
  }

  private Object convertOrFallBack(Object input) {
    isUnsupported = true; // It stays set if the conversion throws.
    Object value = converter.convertValue(input);
    isUnsupported = false;
    return value;
  }
}
