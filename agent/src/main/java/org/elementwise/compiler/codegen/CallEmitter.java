package org.elementwise.compiler.codegen;

import java.util.Collections;
import java.util.Objects;
import net.bytebuddy.jar.asm.Label;
import net.bytebuddy.jar.asm.MethodVisitor;
import net.bytebuddy.jar.asm.Opcodes;
import net.bytebuddy.jar.asm.Type;
import org.elementwise.compiler.analysis.BoundOverload;
import org.elementwise.compiler.analysis.Overload;
import org.elementwise.compiler.analysis.TypedInstruction;
import org.elementwise.compiler.ir.Instruction;
import org.elementwise.compiler.runtime.CompiledUdf;
import org.elementwise.compiler.types.Fallback;
import org.elementwise.compiler.types.PyError;
import org.elementwise.compiler.types.PyType;
import org.elementwise.compiler.types.PyTypeSet;

/**
 * Emits the calls of intrinsics and of helper functions, and routes their exceptions to handlers.
 */
final class CallEmitter {
  private final MethodVisitor code;
  private final OperandEmitter emitter;
  private final Label[] blockLabels;
  private final Label fallbackLabel;

  CallEmitter(
      MethodVisitor code, OperandEmitter emitter, Label[] blockLabels, Label fallbackLabel) {
    this.code = code;
    this.emitter = emitter;
    this.blockLabels = blockLabels;
    this.fallbackLabel = fallbackLabel;
  }

  /**
   * Returns the descriptor of a helper's method, which takes a reference and a long for each
   * argument.
   */
  static String getHelperDescriptor(int argumentCount) {
    String object = Type.getDescriptor(Object.class);
    return "(" + String.join("", Collections.nCopies(argumentCount, object + "J")) + ")" + object;
  }

  void emitHelperCall(TypedInstruction typed, String methodName) {
    int[] operands = typed.instruction().operands();
    emitter.loadThis();
    for (int index = 0; index < operands.length; index++) {
      emitter.loadTaggedValue(operands[index], typed.operandTypes()[index]);
    }
    emitWithHandler(
        typed.instruction(),
        () ->
            code.visitMethodInsn(
                Opcodes.INVOKESPECIAL,
                BytecodeGenerator.CLASS_NAME.replace('.', '/'),
                methodName,
                getHelperDescriptor(operands.length),
                false));
    emitter.loadThis();
    emitter.invokeMethod(CompiledUdf.class, "getHelperResultBits");
    emitter.storeTaggedValue(typed.instruction().target());
    if (Objects.requireNonNull(typed.callee()).resultTypes == 0) {
      code.visitJumpInsn(Opcodes.GOTO, fallbackLabel); // Unreachable, but the block must end.
    }
  }

  /**
   * Emits a dispatch to the first overload that accepts the operands, or to the {@linkplain
   * Fallback fallback} if none does. It checks only the operand types that type inference has not
   * proved.
   *
   * @param isAppendInLoop see {@link ControlFlowGraph#isAppendInLoop}
   */
  void emitIntrinsicCall(TypedInstruction typed, boolean isAppendInLoop) {
    Instruction instruction = typed.instruction();
    Label endLabel = new Label();
    for (int overloadIndex = 0; overloadIndex < typed.overloads().size(); overloadIndex++) {
      BoundOverload bound = typed.overloads().get(overloadIndex);
      Overload overload = bound.overload();
      boolean isLastOverload = overloadIndex == typed.overloads().size() - 1;
      Label mismatchLabel = isLastOverload ? fallbackLabel : new Label();
      emitTypeChecks(typed, bound, mismatchLabel);
      if (isAppendInLoop && overload.resultTypes == PyTypeSet.of(PyType.STR)) {
        emitter.loadThis();
        emitter.loadJavaValue(instruction.operands()[0], PyTypeSet.of(PyType.STR), String.class);
        emitter.invokeMethod(CompiledUdf.class, "chargeAppend", String.class);
      }
      loadArguments(typed, bound);
      emitWithHandler(
          instruction,
          () -> {
            emitter.invokeMethod(overload.method);
            if (overload.alwaysRaises()) {
              code.visitInsn(Opcodes.ATHROW);
            }
          });
      if (!overload.alwaysRaises()) {
        emitAllocationCharges(typed, overload);
        emitter.storeJavaValue(
            instruction.target(), overload.method.getReturnType(), overload.resultTypes);
        if (!isLastOverload) {
          code.visitJumpInsn(Opcodes.GOTO, endLabel);
        }
      }
      code.visitLabel(isLastOverload ? endLabel : mismatchLabel);
    }
  }

  private void emitTypeChecks(TypedInstruction typed, BoundOverload bound, Label mismatchLabel) {
    for (int parameterIndex = 0;
        parameterIndex < bound.overload().getFixedParameterCount();
        parameterIndex++) {
      int index = bound.operandIndexes()[parameterIndex];
      if (index != BoundOverload.OMITTED
          && !PyTypeSet.isSubset(typed.operandTypes()[index], bound.acceptedTypes()[index])) {
        emitter.emitTypeCheck(
            typed.instruction().operands()[index],
            bound.acceptedTypes()[index],
            bound.overload().getParameterClass(parameterIndex),
            mismatchLabel);
      }
    }
  }

  private void loadArguments(TypedInstruction typed, BoundOverload bound) {
    Overload overload = bound.overload();
    if (overload.takesBudget) {
      emitter.loadBudget();
    }
    int fixedCount = overload.getFixedParameterCount();
    for (int parameterIndex = 0; parameterIndex < fixedCount; parameterIndex++) {
      loadArgument(typed, bound, parameterIndex, overload.getParameterClass(parameterIndex));
    }
    if (overload.method.isVarArgs()) {
      emitter.pushInt(bound.operandIndexes().length - fixedCount);
      code.visitTypeInsn(Opcodes.ANEWARRAY, Type.getInternalName(Object.class));
      for (int parameterIndex = fixedCount;
          parameterIndex < bound.operandIndexes().length;
          parameterIndex++) {
        code.visitInsn(Opcodes.DUP);
        emitter.pushInt(parameterIndex - fixedCount);
        loadArgument(typed, bound, parameterIndex, Object.class);
        code.visitInsn(Opcodes.AASTORE);
      }
    }
  }

  private void loadArgument(
      TypedInstruction typed, BoundOverload bound, int parameterIndex, Class<?> javaType) {
    int index = bound.operandIndexes()[parameterIndex];
    if (index == BoundOverload.OMITTED) {
      emitter.loadOmittedValue();
    } else {
      emitter.loadJavaValue(
          typed.instruction().operands()[index],
          typed.operandTypes()[index] & bound.acceptedTypes()[index],
          javaType);
    }
  }

  /**
   * Routes a {@link PyError} from the code that {@code emitCall} emits to the instruction's
   * handler.
   */
  private void emitWithHandler(Instruction instruction, Runnable emitCall) {
    Label startLabel = new Label();
    Label endLabel = new Label();
    if (instruction.hasHandler()) {
      code.visitTryCatchBlock(
          startLabel,
          endLabel,
          blockLabels[instruction.handler()],
          Type.getInternalName(PyError.class));
    }
    code.visitLabel(startLabel);
    emitCall.run();
    code.visitLabel(endLabel);
  }

  /**
   * Charges the {@code ExecutionBudget} for what {@code overload} allocated, and keeps its result
   * on the stack.
   */
  private void emitAllocationCharges(TypedInstruction typed, Overload overload) {
    // An overload that may return any type, such as a subscript, returns an existing object, or
    // charges the budget itself.
    if (overload.resultTypes != PyTypeSet.ANY
        && (overload.resultTypes & PyTypeSet.VARIABLE_SIZE) != 0) {
      code.visitInsn(Opcodes.DUP);
      emitter.loadThis();
      code.visitInsn(Opcodes.SWAP);
      emitter.invokeMethod(CompiledUdf.class, "chargeAllocation", Object.class);
    }
    int copiedIndex = overload.annotation.copiedOperandIndex();
    if (copiedIndex >= 0) {
      emitter.loadThis();
      emitter.loadJavaValue(
          typed.instruction().operands()[copiedIndex],
          typed.operandTypes()[copiedIndex],
          Object.class);
      emitter.invokeMethod(CompiledUdf.class, "chargeAllocation", Object.class);
    }
  }
}
