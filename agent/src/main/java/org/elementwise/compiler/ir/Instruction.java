package org.elementwise.compiler.ir;

import java.util.List;

/**
 * One instruction of an {@link IrFunction}.
 *
 * <p>To fall back is to abort the compiled call, so that the Python worker evaluates that row.
 *
 * @param intrinsicName the intrinsic (a Java implementation of a Python operation) that a {@link
 *     Opcode#CALL_INTRINSIC} calls, or the function of a {@link Opcode#SIDE_EFFECT}; otherwise
 *     empty
 * @param target the register that is assigned or checked; 0 if the opcode has none
 * @param operands each is a register's index if it is not negative, and otherwise the bitwise
 *     complement of an index into the constant pool
 * @param successors the indexes of the blocks that a jump or branch may go to
 * @param keywords the names of a call's last operands, which are passed by keyword
 * @param handler the block that receives an exception from this instruction, or {@link #NO_HANDLER}
 * @param location the source line in the user's code, such as "udfs.py:12"
 * @param callee the index in its {@link IrModule} of the function that a {@link
 *     Opcode#CALL_FUNCTION} calls
 */
public record Instruction(
    Opcode opcode,
    String intrinsicName,
    int target,
    int[] operands,
    int[] successors,
    List<String> keywords,
    int handler,
    String location,
    int callee) {
  public static final int NO_HANDLER = -1;

  /**
   * The compiler's frontend, in the Python worker, sends these by name; see {@code Opcode} in
   * {@code ir_builder.py}.
   */
  public enum Opcode {
    /** Sets the target to the result of an intrinsic on the operands. */
    CALL_INTRINSIC,
    /** Sets the target to the result of a helper function on the operands. */
    CALL_FUNCTION,
    /** Sets the target to the operand. */
    MOVE,
    /**
     * Sets the target to a deep copy of the operand, a list, set or dict literal of the UDF's
     * source that is stored in the constant pool.
     */
    COPY_LITERAL,
    /** Marks the target as an unbound variable: a Python local variable that has no value. */
    UNBIND,
    /** Falls back to Python if the target is unbound, where reading it raises an error. */
    CHECK_BOUND,
    /** Goes to the only successor. */
    JUMP,
    /** Goes to the first successor if the operand, a bool, is true, and otherwise to the second. */
    BRANCH,
    /** Returns the operand as the function's result. */
    RETURN,
    /** Falls back to Python, which raises an exception that compiled code cannot handle. */
    RAISE,
    /** Starts a handler block, and sets the target to the exception. */
    CATCH,
    /** Passes the operand, an exception, to the handler of the calling instruction. */
    RETHROW,
    /** Falls back to Python, which prints or logs. That call must be made exactly once. */
    SIDE_EFFECT
  }

  public boolean hasHandler() {
    return handler != NO_HANDLER;
  }

  /** Returns the intrinsic's name with any keywords, such as "sorted(reverse=)". */
  public String describeCall() {
    return keywords.isEmpty()
        ? intrinsicName
        : intrinsicName + "(" + String.join("=, ", keywords) + "=)";
  }

  /** Converts an unmarshalled tuple whose items are the record's components, in order. */
  static Instruction fromTuple(Object tuple) {
    List<?> fields = (List<?>) tuple;
    return new Instruction(
        Opcode.valueOf((String) fields.get(0)),
        (String) fields.get(1),
        ((Long) fields.get(2)).intValue(),
        toIntArray(fields.get(3)),
        toIntArray(fields.get(4)),
        ((List<?>) fields.get(5)).stream().map(String.class::cast).toList(),
        ((Long) fields.get(6)).intValue(),
        (String) fields.get(7),
        ((Long) fields.get(8)).intValue());
  }

  private static int[] toIntArray(Object list) {
    return ((List<?>) list).stream().mapToInt(item -> ((Long) item).intValue()).toArray();
  }
}
