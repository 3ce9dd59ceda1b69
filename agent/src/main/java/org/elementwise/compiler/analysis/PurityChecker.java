package org.elementwise.compiler.analysis;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.ObjIntConsumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.elementwise.compiler.ir.Instruction;
import org.elementwise.compiler.ir.IrModule;
import org.elementwise.compiler.ir.UnsupportedUdfException;
import org.elementwise.compiler.types.PyTypeSet;

/**
 * Checks that a UDF changes no state that a later call reads, whether its JVM bytecode or the
 * Python worker executes it. A compiled call can then be aborted midway and repeated in the worker.
 * Every operation must be an intrinsic (a Java implementation of a Python operation), and none may
 * mutate a <i>captured collection</i>: a list, dict or set that outlives the call, such as a
 * global.
 *
 * <p>The alias analysis is flow-insensitive, and covers the instructions that always fall back to
 * Python. An operand is the bitwise complement of an index into the constant pool or, if not
 * negative, a register. Here a register's number includes the index of its function.
 */
public final class PurityChecker {
  /** More than the frontend's size limit lets one function have. */
  private static final int REGISTERS_PER_FUNCTION = 1 << 20;

  /** The last register number of a function stands for its result. */
  private static final int RESULT_REGISTER = REGISTERS_PER_FUNCTION - 1;

  /** The operands that may be a captured collection. */
  private final Set<Integer> aliases = new HashSet<>();

  /** The operands that may have a captured collection among their items, at any depth. */
  private final Set<Integer> containers = new HashSet<>();

  /** True if a captured collection may have been stored in an existing collection. */
  private boolean hasEscaped;

  private PurityChecker() {}

  /**
   * Throws {@link UnsupportedUdfException} if {@code module} may change captured state.
   *
   * @param constantTypes the {@link PyTypeSet} of each constant
   * @param nestedConstantTypes for each constant, {@link PyTypeSet#ofNestedItems}
   */
  public static void requirePure(IrModule module, int[] constantTypes, int[] nestedConstantTypes) {
    PurityChecker checker = new PurityChecker();
    checker.addCapturedConstants(module, constantTypes, nestedConstantTypes);
    for (int previousCount = -1; previousCount != checker.countFacts(); ) {
      previousCount = checker.countFacts();
      forEachInstruction(module, checker::propagateAliases);
    }
    forEachInstruction(module, checker::checkCall);
  }

  /**
   * Passes each instruction to {@code action}, with the number of its function's first register.
   */
  private static void forEachInstruction(IrModule module, ObjIntConsumer<Instruction> action) {
    for (int index = 0; index < module.functions().size(); index++) {
      int firstRegister = index * REGISTERS_PER_FUNCTION;
      module
          .functions()
          .get(index)
          .streamInstructions()
          .forEach(instruction -> action.accept(instruction, firstRegister));
    }
  }

  private static int[] getOperands(Instruction instruction, int firstRegister) {
    return IntStream.of(instruction.operands())
        .map(operand -> operand < 0 ? operand : firstRegister + operand)
        .toArray();
  }

  private static boolean isCall(Instruction instruction) {
    return instruction.opcode() == Instruction.Opcode.CALL_INTRINSIC;
  }

  private int countFacts() {
    return aliases.size() + containers.size() + (hasEscaped ? 1 : 0);
  }

  /**
   * Omits literals in the UDF's source, such as {@code [1, 2]}: a call mutates only its own copy.
   */
  private void addCapturedConstants(
      IrModule module, int[] constantTypes, int[] nestedConstantTypes) {
    Set<Integer> literals =
        module
            .streamInstructions()
            .filter(instruction -> instruction.opcode() == Instruction.Opcode.COPY_LITERAL)
            .map(instruction -> instruction.operands()[0])
            .collect(Collectors.toSet());
    for (int index = 0; index < constantTypes.length; index++) {
      if (!literals.contains(~index)) {
        addOperand(
            ~index,
            (constantTypes[index] & PyTypeSet.MUTABLE) != 0,
            (nestedConstantTypes[index] & PyTypeSet.MUTABLE) != 0);
      }
    }
  }

  private void addOperand(int operand, boolean isAlias, boolean isContainer) {
    if (isAlias) {
      aliases.add(operand);
    }
    if (isContainer) {
      containers.add(operand);
    }
  }

  private void propagateAliases(Instruction instruction, int firstRegister) {
    int[] operands = getOperands(instruction, firstRegister);
    int target = firstRegister + instruction.target();
    if (instruction.opcode() == Instruction.Opcode.MOVE) {
      copyFacts(operands[0], target);
    } else if (instruction.opcode() == Instruction.Opcode.CATCH) {
      // In Python, an exception refers to its arguments, or to the object that lacks an attribute.
      addOperand(target, false, !aliases.isEmpty() || !containers.isEmpty());
    } else if (instruction.opcode() == Instruction.Opcode.RETURN) {
      copyFacts(operands[0], firstRegister + RESULT_REGISTER);
    } else if (instruction.opcode() == Instruction.Opcode.CALL_FUNCTION) {
      int firstParameter = instruction.callee() * REGISTERS_PER_FUNCTION;
      IntStream.range(0, operands.length)
          .forEach(index -> copyFacts(operands[index], firstParameter + index));
      copyFacts(firstParameter + RESULT_REGISTER, target);
    } else if (isCall(instruction) && operands.length > 0) {
      propagateThroughCall(instruction.intrinsicName(), target, operands);
    }
  }

  private void copyFacts(int source, int target) {
    addOperand(target, aliases.contains(source), containers.contains(source));
  }

  private void propagateThroughCall(String name, int target, int[] operands) {
    List<Overload> overloads = IntrinsicRegistry.getOverloads(name);
    boolean isInPlace = IntrinsicRegistry.isInPlaceOperator(name);
    boolean passesCaptured =
        IntStream.of(operands)
            .skip(1)
            .anyMatch(operand -> aliases.contains(operand) || containers.contains(operand));
    hasEscaped |= passesCaptured && IntrinsicRegistry.mayMutateFirstOperand(name);
    // Most operations only read the items of their first operand. These may return or store it.
    boolean keepsFirstOperand =
        isInPlace
            || overloads.stream().anyMatch(overload -> overload.getFixedParameterCount() == 0);
    boolean reachesCaptured =
        hasEscaped
            || passesCaptured
            || containers.contains(operands[0])
            || (keepsFirstOperand && aliases.contains(operands[0]));
    // In Python, sum([], start) returns the object start itself. The overloads of sum do not show
    // this.
    boolean mayReturnExistingObject =
        name.endsWith("sum")
            || overloads.stream().anyMatch(overload -> overload.resultTypes == PyTypeSet.ANY);
    boolean returnsScalar =
        !overloads.isEmpty()
            && !mayReturnExistingObject
            && overloads.stream()
                .allMatch(overload -> overload.method.getReturnType() == boolean.class);
    addOperand(
        target, reachesCaptured && mayReturnExistingObject, reachesCaptured && !returnsScalar);
  }

  private void checkCall(Instruction call, int firstRegister) {
    if (!isCall(call)) {
      return;
    }
    String name = call.intrinsicName();
    List<Overload> overloads = IntrinsicRegistry.getOverloads(name);
    // An unknown keyword, such as `key` or `out`, could run or modify its argument in Python.
    if (overloads.isEmpty()
        || (!call.keywords().isEmpty()
            && overloads.stream().noneMatch(overload -> overload.bindOperands(call).isPresent()))) {
      throw new UnsupportedUdfException(
          call.location(), "it uses the unsupported operation " + call.describeCall());
    }
    if (call.operands().length > 0
        && aliases.contains(getOperands(call, firstRegister)[0])
        && (IntrinsicRegistry.mayMutateFirstOperand(name) || name.equals("getattr"))) {
      throw new UnsupportedUdfException(
          call.location(), "it may mutate a captured collection with " + name);
    }
  }
}
