package org.elementwise.compiler.analysis;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.elementwise.compiler.ir.Instruction;
import org.elementwise.compiler.types.Fallback;
import org.elementwise.compiler.types.PyTypeSet;

/**
 * The result of {@link TypeInference} for one function and one list of argument types. Instances
 * are compared by identity.
 */
public final class TypedFunction {
  /** The {@link PyTypeSet} of each argument. */
  public final int[] argumentTypes;

  /**
   * The reachable instructions of each block. An unreachable block is empty, and a block ends early
   * at an instruction that always raises or {@linkplain Fallback falls back} to Python.
   */
  public final List<List<TypedInstruction>> blocks;

  /** The {@link PyTypeSet} of the result. It is empty if the function never returns. */
  public final int resultTypes;

  TypedFunction(int[] argumentTypes, List<List<TypedInstruction>> blocks) {
    this.argumentTypes = argumentTypes;
    this.blocks = blocks;
    resultTypes =
        blocks.stream()
            .flatMap(List::stream)
            .filter(typed -> typed.instruction().opcode() == Instruction.Opcode.RETURN)
            .mapToInt(typed -> typed.operandTypes()[0])
            .reduce(0, PyTypeSet::union);
  }

  /** Returns the source line of the first instruction. */
  public String getLocation() {
    return blocks.get(0).get(0).instruction().location();
  }

  /** Returns this function, followed by each that it calls directly or indirectly. */
  public List<TypedFunction> listReachableFunctions() {
    List<TypedFunction> functions = new ArrayList<>(List.of(this));
    for (int index = 0; index < functions.size(); index++) {
      for (List<TypedInstruction> block : functions.get(index).blocks) {
        block.stream()
            .map(TypedInstruction::callee)
            .filter(callee -> callee != null && !functions.contains(callee))
            .forEach(functions::add);
      }
    }
    return functions;
  }

  /** Returns the instructions of all of {@link #listReachableFunctions}. */
  public Stream<TypedInstruction> streamReachableInstructions() {
    return listReachableFunctions().stream()
        .flatMap(function -> function.blocks.stream())
        .flatMap(List::stream);
  }
}
