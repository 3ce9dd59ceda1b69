package org.elementwise.compiler.analysis;

import org.elementwise.compiler.types.PyTypeSet;

/**
 * An {@link Overload} whose parameters have been assigned the operands of one call.
 *
 * @param operandIndexes for each parameter and then each variadic argument, the index of its
 *     operand, or {@link #OMITTED}
 * @param acceptedTypes for each operand, the {@link PyTypeSet} that its parameter accepts
 */
public record BoundOverload(Overload overload, int[] operandIndexes, int[] acceptedTypes) {
  public static final int OMITTED = -1;
}
