package org.elementwise.compiler.intrinsics;

import org.elementwise.compiler.types.Fallback;
import org.elementwise.compiler.types.PyNumbers;
import org.jspecify.annotations.Nullable;

/** The value of an optional parameter of an {@link Intrinsic} that a call does not pass. */
public enum Omitted {
  VALUE;

  static @Nullable Object orElse(@Nullable Object argument, @Nullable Object defaultValue) {
    return argument == VALUE ? defaultValue : argument;
  }

  /** {@linkplain Fallback Falls back} to Python for an argument that is not an int or a bool. */
  static long toLong(@Nullable Object argument, long defaultValue) {
    return argument == VALUE ? defaultValue : PyNumbers.toLong(argument);
  }

  /** {@linkplain Fallback Falls back} to Python for an argument that is not a string. */
  static String toString(@Nullable Object argument, String defaultValue) {
    return argument == VALUE ? defaultValue : StringOps.castToString(argument);
  }

  /** {@linkplain Fallback Falls back} to Python for an argument that is not an int or a bool. */
  static boolean toBoolean(@Nullable Object argument, boolean defaultValue) {
    return argument == VALUE ? defaultValue : PyNumbers.toLong(argument) != 0;
  }
}
