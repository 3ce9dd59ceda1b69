package org.elementwise.compiler.analysis;

import java.nio.IntBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.elementwise.compiler.ir.Instruction;
import org.elementwise.compiler.ir.IrFunction;
import org.elementwise.compiler.ir.IrModule;
import org.elementwise.compiler.types.PyType;
import org.elementwise.compiler.types.PyTypeSet;
import org.jspecify.annotations.Nullable;

/**
 * A forward data-flow analysis that computes the {@link PyTypeSet} (a bit mask of types) of each
 * register at each instruction, and finds the reachable instructions. Where control flow merges, it
 * takes the union of the sets, and it iterates to a fixed point. A helper function is analyzed once
 * for each list of argument types.
 *
 * <p>An operand is a register's index or, if negative, the bitwise complement of an index into the
 * constant pool.
 */
public final class TypeInference {
  private final IrModule module;
  private final Map<List<Object>, TypedFunction> specializations;
  private final IrFunction function;
  private final int[] constantTypes;

  /** The types of all registers on entry to each block; null for a block not reached so far. */
  private final int[] @Nullable [] entryTypesByBlock;

  private final List<List<TypedInstruction>> typedBlocks = new ArrayList<>();
  private final TreeSet<Integer> worklist = new TreeSet<>();

  private TypeInference(
      IrModule module,
      int functionIndex,
      int[] constantTypes,
      Map<List<Object>, TypedFunction> specializations) {
    this.module = module;
    this.specializations = specializations;
    function = module.functions().get(functionIndex);
    this.constantTypes = constantTypes;
    entryTypesByBlock = new int[function.blocks().size()][];
    function.blocks().forEach(_ -> typedBlocks.add(new ArrayList<>()));
  }

  /**
   * Analyzes the UDF, which is the first function of {@code module}, and the functions that it
   * calls.
   */
  public static TypedFunction inferTypes(
      IrModule module, int[] argumentTypes, int[] constantTypes) {
    return new TypeInference(module, 0, constantTypes, new HashMap<>())
        .analyzeFunction(argumentTypes);
  }

  private TypedFunction analyzeFunction(int[] argumentTypes) {
    int maxRegister = function.streamInstructions().mapToInt(Instruction::target).max().orElse(0);
    mergeEntryTypes(
        0, Arrays.copyOf(argumentTypes, Math.max(argumentTypes.length, maxRegister + 1)));
    while (!worklist.isEmpty()) {
      visitBlock(Objects.requireNonNull(worklist.pollFirst()));
    }
    return new TypedFunction(argumentTypes, typedBlocks);
  }

  private @Nullable TypedFunction specializeCallee(Instruction instruction, int[] operandTypes) {
    if (instruction.opcode() != Instruction.Opcode.CALL_FUNCTION) {
      return null;
    }
    List<Object> key = List.of(instruction.callee(), IntBuffer.wrap(operandTypes));
    if (!specializations.containsKey(key)) {
      specializations.put(
          key,
          new TypeInference(module, instruction.callee(), constantTypes, specializations)
              .analyzeFunction(operandTypes));
    }
    return specializations.get(key);
  }

  /**
   * Adds {@code registerTypes} to the entry types of a block, and enqueues the block if they
   * changed.
   */
  private void mergeEntryTypes(int blockIndex, int[] registerTypes) {
    int[] previousTypes = entryTypesByBlock[blockIndex];
    int[] mergedTypes = registerTypes.clone();
    for (int register = 0; previousTypes != null && register < mergedTypes.length; register++) {
      mergedTypes[register] |= previousTypes[register];
    }
    if (!Arrays.equals(previousTypes, mergedTypes)) {
      entryTypesByBlock[blockIndex] = mergedTypes;
      worklist.add(blockIndex);
    }
  }

  private void visitBlock(int blockIndex) {
    int[] registerTypes = Objects.requireNonNull(entryTypesByBlock[blockIndex]).clone();
    List<TypedInstruction> typedBlock = typedBlocks.get(blockIndex);
    typedBlock.clear();
    for (Instruction instruction : function.blocks().get(blockIndex)) {
      int target = instruction.target();
      int[] operandTypes =
          instruction.opcode() == Instruction.Opcode.CHECK_BOUND
              ? new int[] {registerTypes[target]}
              : IntStream.of(instruction.operands())
                  .map(operand -> operand < 0 ? constantTypes[~operand] : registerTypes[operand])
                  .toArray();
      List<BoundOverload> overloads = selectOverloads(instruction, operandTypes);
      TypedInstruction typed =
          new TypedInstruction(
              instruction, operandTypes, overloads, specializeCallee(instruction, operandTypes));
      typedBlock.add(typed);
      if (instruction.hasHandler() && typed.isCall()) {
        mergeEntryTypes(instruction.handler(), registerTypes);
      }
      if (typed.endsBlock()) {
        return;
      }
      switch (instruction.opcode()) {
        case CALL_INTRINSIC, CALL_FUNCTION -> registerTypes[target] = typed.getResultTypes();
        case CATCH -> registerTypes[target] = PyTypeSet.of(PyType.ERROR);
        case MOVE, COPY_LITERAL -> registerTypes[target] = operandTypes[0];
        case UNBIND -> registerTypes[target] = PyTypeSet.UNBOUND;
        case CHECK_BOUND -> registerTypes[target] &= ~PyTypeSet.UNBOUND;
        default ->
            IntStream.of(instruction.successors())
                .forEach(successor -> mergeEntryTypes(successor, registerTypes));
      }
    }
  }

  /**
   * Returns the overloads that may match the operands of {@code instruction}. One is omitted if an
   * earlier one accepts all the operands that would match it, or if it raises an exception that no
   * handler can receive.
   */
  private static List<BoundOverload> selectOverloads(Instruction instruction, int[] operandTypes) {
    List<BoundOverload> selected = new ArrayList<>();
    if (instruction.opcode() != Instruction.Opcode.CALL_INTRINSIC) {
      return selected;
    }
    for (Overload overload : IntrinsicRegistry.getOverloads(instruction.intrinsicName())) {
      BoundOverload bound = overload.bindOperands(instruction).orElse(null);
      if (bound == null || (overload.alwaysRaises() && !instruction.hasHandler())) {
        continue;
      }
      int[] matchingTypes =
          IntStream.range(0, operandTypes.length)
              .map(index -> operandTypes[index] & bound.acceptedTypes()[index])
              .toArray();
      if (IntStream.of(matchingTypes).allMatch(types -> types != 0)
          && selected.stream().noneMatch(earlier -> acceptsAllTypes(earlier, matchingTypes))) {
        selected.add(bound);
      }
    }
    return selected;
  }

  private static boolean acceptsAllTypes(BoundOverload bound, int[] operandTypes) {
    return IntStream.range(0, operandTypes.length)
        .allMatch(index -> PyTypeSet.isSubset(operandTypes[index], bound.acceptedTypes()[index]));
  }
}
