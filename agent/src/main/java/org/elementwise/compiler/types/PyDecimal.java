package org.elementwise.compiler.types;

import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/** A finite {@code decimal.Decimal} other than a negative zero, which {@link BigDecimal} lacks. */
public record PyDecimal(BigDecimal value) implements PyObject {
  /** Bounds the cost of aligning two values' exponents. */
  public static final int MAX_EXPONENT = 400;

  /** {@linkplain Fallback Falls back} to Python for a very large or small exponent. */
  public PyDecimal {
    Fallback.require(-MAX_EXPONENT <= value.scale() && value.scale() <= MAX_EXPONENT);
  }

  /** Converts a Decimal, an int or a bool, which are the operands of decimal arithmetic. */
  public static BigDecimal toBigDecimal(@Nullable Object operand) {
    return operand instanceof PyDecimal decimal
        ? decimal.value
        : BigDecimal.valueOf(PyNumbers.toLong(operand));
  }

  @Override
  public boolean isTruthy() {
    return value.signum() != 0;
  }

  @Override
  public boolean isEqualTo(Object other) {
    return !(other instanceof String) && compareWith(other) == 0;
  }

  @Override
  public int compareWith(@Nullable Object other) {
    if (other instanceof Double number) {
      Fallback.require(Double.isFinite(number));
      return value.compareTo(new BigDecimal(number));
    }
    return value.compareTo(toBigDecimal(other));
  }

  @Override
  public String toStr() {
    return value.toString(); // Both follow the General Decimal Arithmetic specification.
  }
}
