package org.elementwise.compiler.intrinsics;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks a public static method as an intrinsic: an overload of a Python operator, built-in function
 * or method, which compiled UDFs call. Its class must be listed in {@code IntrinsicRegistry}.
 *
 * <ul>
 *   <li>The parameter types select the Python types that the overload accepts, as {@code PyType}
 *       maps them. {@code ArrayList} accepts only a list, {@code List} also a tuple or a Row, and
 *       {@code Object} any value.
 *   <li>A leading {@code ExecutionBudget} parameter receives the budget of the UDF call.
 *   <li>The method returns exactly what CPython returns, or throws. A {@code PyError} reaches the
 *       UDF's {@code except} clauses, so it must have the class that CPython raises. Any other
 *       {@link RuntimeException} makes the UDF call fall back, so that the Python worker evaluates
 *       it instead; {@code Fallback.require} throws a preallocated exception for that purpose.
 *   <li>An overload that always raises returns the {@code PyError}. It is used only in a {@code
 *       try}.
 *   <li>A method that mutates its first operand must return {@code void}, implement an in-place
 *       operator such as {@code +=}, or set {@link #mutatesReceiver}.
 * </ul>
 */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface Intrinsic {
  /**
   * The names by which the IR refers to the intrinsic, as the compiler's frontend in the Python
   * worker emits them: {@code +} for an operator, {@code len} or {@code math.sqrt} for a function,
   * and {@code str.lower} for a method.
   */
  String[] value();

  /**
   * The names by which a call may pass the last parameters. A name that ends in {@code =} is
   * optional: its parameter is an {@code Object}, which receives {@link Omitted#VALUE} by default.
   * As in Python, the names after {@code *} cannot be passed by position.
   */
  String[] keywords() default {};

  /** Whether the method mutates its first operand, although it returns a value. */
  boolean mutatesReceiver() default false;

  /**
   * Whether a {@code long} parameter also accepts a bool, and a {@code double} parameter also
   * accepts a bool or an int.
   */
  boolean widensOperands() default false;

  /**
   * The index of an operand whose content the method copies, or -1. The {@code ExecutionBudget},
   * which limits the time and heap of a UDF call, is charged for the length of the method's result,
   * and also for the length of this operand. Set it if the result's length understates the
   * allocation, as for {@code str.split}.
   */
  int copiedOperandIndex() default -1;
}
