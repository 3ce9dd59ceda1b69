package org.elementwise.compiler.ir;

import java.util.List;
import java.util.stream.Stream;

/**
 * The IR of a UDF. Its functions share one constant pool, and none is recursive.
 *
 * @param functions the UDF itself, followed by the helper functions that are not inlined
 */
public record IrModule(List<IrFunction> functions) {
  /**
   * Reads a list of functions in Python's {@code marshal} format, as the compiler's frontend writes
   * it.
   */
  public static IrModule deserialize(byte[] serializedIr) {
    return new IrModule(
        MarshalConstantReader.readSequence(serializedIr).stream()
            .map(IrFunction::fromList)
            .toList());
  }

  public Stream<Instruction> streamInstructions() {
    return functions.stream().flatMap(IrFunction::streamInstructions);
  }

  /** Returns true if a call that falls back to Python may print or log there. */
  public boolean hasSideEffects() {
    return streamInstructions()
        .anyMatch(instruction -> instruction.opcode() == Instruction.Opcode.SIDE_EFFECT);
  }
}
