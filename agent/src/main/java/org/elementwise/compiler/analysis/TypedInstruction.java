package org.elementwise.compiler.analysis;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.elementwise.compiler.ir.Instruction;
import org.elementwise.compiler.ir.UnsupportedUdfException;
import org.elementwise.compiler.types.PyTypeSet;
import org.jspecify.annotations.Nullable;

/**
 * A reachable instruction, with the results of {@link TypeInference}.
 *
 * <p>To fall back is to abort the compiled call, so that the Python worker evaluates that row.
 *
 * @param operandTypes the {@link PyTypeSet} bit mask of each operand, or for {@code CHECK_BOUND},
 *     which tests that a local variable is assigned, that of the target register
 * @param overloads the Java implementations of the instruction's Python operation that may match at
 *     run time, in the order in which they are tried
 * @param callee the function that a {@code CALL_FUNCTION} calls, specialized to {@code
 *     operandTypes}
 */
public record TypedInstruction(
    Instruction instruction,
    int[] operandTypes,
    List<BoundOverload> overloads,
    @Nullable TypedFunction callee) {
  /** Returns true if every call that reaches this instruction falls back to Python. */
  public boolean alwaysFallsBack() {
    return switch (instruction.opcode()) {
      case CALL_INTRINSIC -> overloads.isEmpty();
      case CHECK_BOUND -> operandTypes[0] == PyTypeSet.UNBOUND;
      case RAISE, SIDE_EFFECT -> true;
      default -> false;
    };
  }

  /** Returns true if control never passes to the next instruction of the block. */
  boolean endsBlock() {
    return alwaysFallsBack() || (isCall() && getResultTypes() == 0);
  }

  /** Returns true for a call that compiled code makes, and from which an exception may come. */
  boolean isCall() {
    return callee != null || !overloads.isEmpty();
  }

  /** Returns the {@link PyTypeSet} of a call's result. */
  int getResultTypes() {
    return callee != null
        ? callee.resultTypes
        : overloads.stream()
            .mapToInt(bound -> bound.overload().resultTypes)
            .reduce(0, PyTypeSet::union);
  }

  /**
   * Returns a noun phrase for a fallback at this instruction, such as "int (str) at udfs.py:12".
   */
  public String describeFallbackReason() {
    String construct =
        switch (instruction.opcode()) {
          case CHECK_BOUND -> "an unbound variable";
          case CALL_FUNCTION -> "a function call";
          case RETURN -> "the type of the result";
          case JUMP, BRANCH, CATCH -> "a long loop";
          case SIDE_EFFECT -> "a call of " + instruction.intrinsicName();
          default ->
              isRaise()
                  ? "an exception"
                  : instruction.describeCall() + " " + describeOperandTypes();
        };
    return construct + " at " + instruction.location();
  }

  /** Returns the rejection of a UDF that cannot return because {@link #alwaysFallsBack} is true. */
  public UnsupportedUdfException createUnsupportedException() {
    String reason =
        switch (instruction.opcode()) {
          case CHECK_BOUND -> "it reads an unbound variable";
          case SIDE_EFFECT -> "it calls " + instruction.intrinsicName();
          default ->
              isRaise()
                  ? "it raises an exception"
                  : "it applies "
                      + instruction.describeCall()
                      + " to the unsupported operand types "
                      + describeOperandTypes();
        };
    return new UnsupportedUdfException(instruction.location(), reason);
  }

  private boolean isRaise() {
    return instruction.opcode() == Instruction.Opcode.RAISE
        || instruction.intrinsicName().equals("raise");
  }

  private String describeOperandTypes() {
    return IntStream.of(operandTypes)
        .mapToObj(PyTypeSet::describeTypes)
        .collect(Collectors.joining(", ", "(", ")"));
  }
}
