package org.elementwise.compiler.types;

/**
 * The exception classes that intrinsics raise. Each must be among the {@code ERROR_CLASSES} of the
 * frontend, which decides which {@code except} clauses match it.
 */
@SuppressWarnings("ImmutableEnumChecker") // A PyError has no mutable state.
public enum ErrorClass {
  ATTRIBUTE_ERROR("AttributeError"),
  INDEX_ERROR("IndexError"),
  INVALID_OPERATION("InvalidOperation"),
  JSON_DECODE_ERROR("JSONDecodeError"),
  KEY_ERROR("KeyError"),
  TYPE_ERROR("TypeError"),
  UNICODE_DECODE_ERROR("UnicodeDecodeError"),
  UNICODE_ENCODE_ERROR("UnicodeEncodeError"),
  VALUE_ERROR("ValueError"),
  ZERO_DIVISION_ERROR("ZeroDivisionError");

  private final PyError error;

  ErrorClass(String className) {
    error = new PyError(className);
  }

  public PyError getError() {
    return error;
  }

  /** Throws an error of this class if {@code condition} is true. */
  public void raiseIf(boolean condition) {
    if (condition) {
      throw error;
    }
  }
}
