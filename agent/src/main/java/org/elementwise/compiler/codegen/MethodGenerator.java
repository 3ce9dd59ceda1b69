package org.elementwise.compiler.codegen;

import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.bytebuddy.jar.asm.Label;
import net.bytebuddy.jar.asm.MethodVisitor;
import net.bytebuddy.jar.asm.Opcodes;
import net.bytebuddy.jar.asm.Type;
import org.elementwise.compiler.analysis.TypedFunction;
import org.elementwise.compiler.analysis.TypedInstruction;
import org.elementwise.compiler.ir.Instruction;
import org.elementwise.compiler.ir.UnsupportedUdfException;
import org.elementwise.compiler.runtime.CompiledUdf;
import org.elementwise.compiler.types.Fallback;
import org.elementwise.compiler.types.PyError;
import org.elementwise.compiler.types.PyType;
import org.elementwise.compiler.types.PyTypeSet;
import org.elementwise.vector.ValueVector;

/**
 * Generates the JVM method for one {@link TypedFunction}: {@code computeResult} for the UDF itself,
 * and a private method for a helper. A helper takes each argument as a {@linkplain TaggedValues
 * tagged value}. It returns its result's reference, and leaves the bits in a field.
 *
 * <p>A <i>fallback site</i> is a point at which the method may {@linkplain Fallback fall back} to
 * Python. The method stores the site's ID in a local variable first, and reports that ID if a check
 * fails or an intrinsic throws.
 *
 * <p>A set of types is an int bit mask, as {@link PyTypeSet} defines it. An operand is a register's
 * index or, if negative, the bitwise complement of an index into the constant pool.
 */
final class MethodGenerator {
  /**
   * HotSpot's HugeMethodLimit. A longer method is never JIT-compiled, and is slower than Python.
   */
  private static final int MAX_METHOD_BYTES = 8000;

  // The local variable slots of the parameters of computeResult.
  private static final int RESULTS_SLOT = 1;
  private static final int ROW_ID_SLOT = 2;

  private final BytecodeGenerator classGenerator;
  private final TypedFunction function;
  private final boolean isHelper;
  private final MethodVisitor code;

  /** The local variable after the parameters. The registers follow it. */
  private final int fallbackSiteSlot;

  private final ControlFlowGraph controlFlow;
  private final OperandEmitter emitter;
  private final CallEmitter callEmitter;
  private final Label[] blockLabels;
  private final Label fallbackLabel = new Label();
  private final Label rethrowLabel = new Label();

  MethodGenerator(
      BytecodeGenerator classGenerator,
      TypedFunction function,
      boolean isHelper,
      MethodVisitor code) {
    this.classGenerator = classGenerator;
    this.function = function;
    this.isHelper = isHelper;
    this.code = code;
    fallbackSiteSlot = isHelper ? getParameterSlot(function.argumentTypes.length) : ROW_ID_SLOT + 1;
    controlFlow = new ControlFlowGraph(function.blocks);
    blockLabels = Stream.generate(Label::new).limit(function.blocks.size()).toArray(Label[]::new);
    emitter = new OperandEmitter(code, fallbackSiteSlot + 1);
    callEmitter = new CallEmitter(code, emitter, blockLabels, fallbackLabel);
  }

  private static int getParameterSlot(int index) {
    return 1 + OperandEmitter.SLOTS_PER_REGISTER * index;
  }

  /** Throws {@link UnsupportedUdfException} if the method exceeds {@link #MAX_METHOD_BYTES}. */
  void generateMethod() {
    Label tryStart = new Label();
    Label handler = new Label();
    emitFallbackSite("the function at " + function.getLocation());
    code.visitLabel(tryStart);
    for (int index = 0; index < function.argumentTypes.length; index++) {
      if (isHelper) {
        code.visitVarInsn(Opcodes.ALOAD, getParameterSlot(index));
        code.visitVarInsn(Opcodes.LLOAD, getParameterSlot(index) + 1);
        emitter.storeTaggedValue(index);
      } else {
        emitFallbackSite("the value of argument " + (index + 1) + " at " + function.getLocation());
        emitArgumentLoad(index, function.argumentTypes[index] & ~PyTypeSet.of(PyType.NONE));
      }
    }
    for (int blockIndex = 0; blockIndex < function.blocks.size(); blockIndex++) {
      code.visitLabel(blockLabels[blockIndex]);
      for (TypedInstruction typed : function.blocks.get(blockIndex)) {
        emitInstruction(typed, blockIndex);
      }
    }
    // The JVM searches the exception table in order, so these follow the UDF's own handlers.
    for (Class<?> caughtClass :
        List.of(RuntimeException.class, StackOverflowError.class, LinkageError.class)) {
      code.visitTryCatchBlock(tryStart, handler, handler, Type.getInternalName(caughtClass));
    }
    code.visitLabel(handler);
    code.visitInsn(Opcodes.POP);
    emitFallbackExit();
    Label endLabel = new Label();
    code.visitLabel(endLabel);
    if (endLabel.getOffset() > MAX_METHOD_BYTES) {
      throw new UnsupportedUdfException(
          function.getLocation(),
          "it is too large, with over " + MAX_METHOD_BYTES + " bytes of JVM bytecode");
    }
    code.visitMaxs(0, 0);
  }

  private void emitFallbackExit() {
    code.visitLabel(fallbackLabel);
    if (isHelper) {
      emitter.loadThis();
      code.visitVarInsn(Opcodes.ILOAD, fallbackSiteSlot);
      emitter.invokeMethod(CompiledUdf.class, "recordHelperFallback", int.class);
      code.visitLabel(rethrowLabel);
      code.visitInsn(Opcodes.ATHROW);
    } else {
      code.visitVarInsn(Opcodes.ILOAD, fallbackSiteSlot);
      code.visitInsn(Opcodes.IRETURN);
    }
  }

  /**
   * Starts a fallback site: a fallback in the code that follows is attributed to {@code reason}.
   */
  private void emitFallbackSite(String reason) {
    emitter.pushInt(classGenerator.addFallbackSite(reason));
    code.visitVarInsn(Opcodes.ISTORE, fallbackSiteSlot);
  }

  /** Loads the argument at {@code index} into the register with the same index. */
  private void emitArgumentLoad(int index, int nonNullType) {
    emitter.loadThis();
    emitter.pushInt(index);
    if (!PyTypeSet.isSubset(nonNullType, PyTypeSet.NUMBERS)) {
      emitter.invokeMethod(CompiledUdf.class, "convertArgument", int.class);
      emitter.storeJavaValue(index, Object.class, nonNullType);
      return;
    }
    emitter.loadTag(nonNullType);
    emitter.invokeMethod(CompiledUdf.class, "getArgumentTag", int.class, Object.class);
    emitter.loadThis();
    emitter.pushInt(index);
    emitter.invokeMethod(CompiledUdf.class, "getArgumentBits", int.class);
    emitter.storeTaggedValue(index);
  }

  private void emitInstruction(TypedInstruction typed, int blockIndex) {
    if (typed.alwaysFallsBack()) {
      emitFallbackSite(typed.describeFallbackReason());
      code.visitJumpInsn(Opcodes.GOTO, fallbackLabel);
      return;
    }
    switch (typed.instruction().opcode()) {
      case CALL_INTRINSIC -> {
        emitFallbackSite(typed.describeFallbackReason());
        callEmitter.emitIntrinsicCall(
            typed, controlFlow.isAppendInLoop(typed.instruction(), blockIndex));
      }
      case CALL_FUNCTION -> {
        emitLoopCharge(typed); // Nested calls can take exponential time without a loop.
        callEmitter.emitHelperCall(typed, classGenerator.getHelperName(typed));
      }
      case RETHROW -> {
        emitter.loadJavaValue(
            typed.instruction().operands()[0], PyTypeSet.of(PyType.ERROR), PyError.class);
        code.visitJumpInsn(Opcodes.GOTO, rethrowLabel);
      }
      case CATCH -> {
        emitter.storeJavaValue(
            typed.instruction().target(), Object.class, PyTypeSet.of(PyType.ERROR));
        emitLoopCharge(typed); // The edge to a handler may close a cycle.
      }
      case MOVE, COPY_LITERAL -> emitMove(typed.instruction(), typed.operandTypes()[0]);
      case UNBIND -> {
        emitter.loadTag(PyTypeSet.UNBOUND);
        emitter.storeJavaValue(typed.instruction().target(), Object.class, PyTypeSet.UNBOUND);
      }
      case CHECK_BOUND -> emitBoundCheck(typed);
      case RETURN -> emitReturn(typed);
      default -> emitJump(typed, blockIndex);
    }
  }

  private void emitBoundCheck(TypedInstruction typed) {
    if ((typed.operandTypes()[0] & PyTypeSet.UNBOUND) != 0) {
      emitFallbackSite(typed.describeFallbackReason());
      emitter.loadReference(typed.instruction().target());
      emitter.loadTag(PyTypeSet.UNBOUND);
      code.visitJumpInsn(Opcodes.IF_ACMPEQ, fallbackLabel);
    }
  }

  private void emitReturn(TypedInstruction typed) {
    emitFallbackSite(typed.describeFallbackReason());
    emitter.loadThis();
    emitter.loadTaggedValue(typed.instruction().operands()[0], typed.operandTypes()[0]);
    if (isHelper) {
      emitter.invokeMethod(CompiledUdf.class, "storeHelperResult", Object.class, long.class);
      code.visitInsn(Opcodes.ARETURN);
      return;
    }
    code.visitVarInsn(Opcodes.ALOAD, RESULTS_SLOT);
    code.visitVarInsn(Opcodes.ILOAD, ROW_ID_SLOT);
    emitter.invokeMethod(
        CompiledUdf.class, "writeResult", Object.class, long.class, ValueVector.class, int.class);
    code.visitJumpInsn(Opcodes.IFEQ, fallbackLabel);
    emitter.pushInt(0);
    code.visitInsn(Opcodes.IRETURN);
  }

  /**
   * Emits a {@code MOVE} or a {@code COPY_LITERAL}. The latter copies its operand, a constant such
   * as {@code [1, 2]}, only if that contains a collection of a type that the UDF may mutate.
   */
  private void emitMove(Instruction instruction, int sourceTypes) {
    int source = instruction.operands()[0];
    if (instruction.opcode() == Instruction.Opcode.COPY_LITERAL
        && classGenerator.mayBeMutated(~source, sourceTypes)) {
      emitter.loadThis();
      emitter.loadReference(source);
      emitter.invokeMethod(CompiledUdf.class, "copyLiteral", Object.class);
      emitter.storeJavaValue(instruction.target(), Object.class, sourceTypes);
    } else {
      emitter.loadTaggedValue(source, sourceTypes);
      emitter.storeTaggedValue(instruction.target());
    }
  }

  private void emitLoopCharge(TypedInstruction typed) {
    emitFallbackSite(typed.describeFallbackReason());
    emitter.loadThis();
    emitter.invokeMethod(CompiledUdf.class, "chargeLoopIteration");
  }

  /**
   * Emits a jump or a branch. On a loop's back edge, the generated code first charges one iteration
   * to the {@code ExecutionBudget}, which limits the time and heap of a UDF call.
   */
  private void emitJump(TypedInstruction typed, int blockIndex) {
    Instruction instruction = typed.instruction();
    int[] successors = instruction.successors();
    // Every cycle has an edge to a block with the same or a lower index, but not every such edge
    // is in a cycle.
    if (IntStream.of(successors)
        .anyMatch(successor ->
            successor <= blockIndex && controlFlow.isReachable(successor, blockIndex))) {
      emitLoopCharge(typed);
    }
    if (instruction.opcode() == Instruction.Opcode.BRANCH) {
      emitter.loadJavaValue(instruction.operands()[0], PyTypeSet.of(PyType.BOOL), boolean.class);
      code.visitJumpInsn(Opcodes.IFEQ, blockLabels[successors[1]]);
    }
    if (successors[0] != blockIndex + 1) {
      code.visitJumpInsn(Opcodes.GOTO, blockLabels[successors[0]]);
    }
  }
}
