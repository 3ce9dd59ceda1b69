package org.elementwise.compiler.ir;

import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Formats an {@link IrModule} for debugging. {@code f} prefixes a function, {@code r} a register,
 * {@code c} an index into the constant pool, and {@code b} a block. No constant's value is shown.
 *
 * <pre>
 * f0 b0:
 *   r2 = int r0 except b3  # udfs.py:12
 *   BRANCH r2 -> b1, b2  # udfs.py:12
 * </pre>
 */
public final class IrPrinter {
  private IrPrinter() {}

  public static String formatModule(IrModule module) {
    StringBuilder builder = new StringBuilder();
    for (int index = 0; index < module.functions().size(); index++) {
      appendFunction(builder, "f" + index, module.functions().get(index));
    }
    return builder.toString();
  }

  private static void appendFunction(StringBuilder builder, String name, IrFunction function) {
    for (int blockIndex = 0; blockIndex < function.blocks().size(); blockIndex++) {
      builder.append(name).append(" b").append(blockIndex).append(":\n");
      for (Instruction instruction : function.blocks().get(blockIndex)) {
        builder.append("  ").append(formatInstruction(instruction)).append('\n');
      }
    }
  }

  private static String formatInstruction(Instruction instruction) {
    String target = "r" + instruction.target();
    String operation =
        switch (instruction.opcode()) {
          case CALL_INTRINSIC -> target + " = " + instruction.describeCall();
          case CALL_FUNCTION -> target + " = f" + instruction.callee();
          case MOVE, COPY_LITERAL, CATCH -> target + " = " + instruction.opcode();
          case UNBIND, CHECK_BOUND -> instruction.opcode() + " " + target;
          case SIDE_EFFECT -> instruction.opcode() + " " + instruction.intrinsicName();
          case JUMP, BRANCH, RETURN, RAISE, RETHROW -> instruction.opcode().name();
        };
    return operation
        + formatList(
            " ", instruction.operands(), operand -> operand < 0 ? "c" + ~operand : "r" + operand)
        + formatList(" -> ", instruction.successors(), block -> "b" + block)
        + (instruction.hasHandler() ? " except b" + instruction.handler() : "")
        + "  # "
        + instruction.location();
  }

  private static String formatList(String prefix, int[] items, IntFunction<String> formatItem) {
    return items.length == 0
        ? ""
        : prefix + IntStream.of(items).mapToObj(formatItem).collect(Collectors.joining(", "));
  }
}
