package org.elementwise.compiler.codegen;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.HashMap;
import java.util.Map;
import net.bytebuddy.jar.asm.Label;
import net.bytebuddy.jar.asm.MethodVisitor;
import net.bytebuddy.jar.asm.Opcodes;
import net.bytebuddy.jar.asm.Type;
import org.elementwise.compiler.intrinsics.Omitted;
import org.elementwise.compiler.runtime.CompiledUdf;
import org.elementwise.compiler.runtime.TaggedValues;
import org.elementwise.compiler.types.ExecutionBudget;
import org.elementwise.compiler.types.PyType;
import org.elementwise.compiler.types.PyTypeSet;

/**
 * Emits the bytecode that moves values between IR operands and the JVM's operand stack. A register
 * is stored in two local variables, as the reference and the bits of a {@linkplain TaggedValues
 * tagged value}. For a number or a bool, the reference is only a tag for its type, and the bits are
 * its value.
 *
 * <p>An {@code operand} is a register's index or, if negative, the bitwise complement of an index
 * into {@code CompiledUdf.constants}. Each parameter named {@code types} is a {@link PyTypeSet}: a
 * bit mask of the types that the value may have, indexed by {@link PyType} ordinal.
 */
final class OperandEmitter {
  private static final String COMPILED_UDF_NAME = Type.getInternalName(CompiledUdf.class);
  private static final String OBJECT_DESCRIPTOR = Type.getDescriptor(Object.class);

  /** One local variable slot for the reference, and two for the long. */
  static final int SLOTS_PER_REGISTER = 3;

  private final MethodVisitor code;
  private final int firstRegisterSlot;

  /** Registers are numbered by first use, since the JVM has shorter instructions for low slots. */
  private final Map<Integer, Integer> denseIndexByRegister = new HashMap<>();

  OperandEmitter(MethodVisitor code, int firstRegisterSlot) {
    this.code = code;
    this.firstRegisterSlot = firstRegisterSlot;
  }

  /** Pushes {@code value}, which must be in [0, 32767], the non-negative range of SIPUSH. */
  void pushInt(int value) {
    if (value <= 5) {
      code.visitInsn(Opcodes.ICONST_0 + value);
    } else {
      code.visitIntInsn(Opcodes.SIPUSH, value);
    }
  }

  void loadThis() {
    code.visitVarInsn(Opcodes.ALOAD, 0);
  }

  /** Pushes the {@link ExecutionBudget} of the compiled UDF. */
  void loadBudget() {
    loadThis();
    code.visitFieldInsn(
        Opcodes.GETFIELD, COMPILED_UDF_NAME, "budget", Type.getDescriptor(ExecutionBudget.class));
  }

  /** Pushes the value of an optional parameter that the call does not pass. */
  void loadOmittedValue() {
    code.visitFieldInsn(
        Opcodes.GETSTATIC,
        Type.getInternalName(Omitted.class),
        Omitted.VALUE.name(),
        Type.getDescriptor(Omitted.class));
  }

  /** Pushes the reference of {@code operand}. For a number in a register, that is only a tag. */
  void loadReference(int operand) {
    if (operand >= 0) {
      code.visitVarInsn(Opcodes.ALOAD, getReferenceSlot(operand));
    } else {
      loadConstant(~operand, "constants", "[" + OBJECT_DESCRIPTOR, Opcodes.AALOAD);
    }
  }

  private void loadBits(int operand) {
    if (operand >= 0) {
      code.visitVarInsn(Opcodes.LLOAD, getBitsSlot(operand));
    } else {
      loadConstant(~operand, "constantBits", "[J", Opcodes.LALOAD);
    }
  }

  private void loadConstant(
      int constantIndex, String arrayFieldName, String arrayDescriptor, int arrayLoadOpcode) {
    loadThis();
    code.visitFieldInsn(Opcodes.GETFIELD, COMPILED_UDF_NAME, arrayFieldName, arrayDescriptor);
    pushInt(constantIndex);
    code.visitInsn(arrayLoadOpcode);
  }

  /** Pushes the reference of {@code operand}, and then its bits. */
  void loadTaggedValue(int operand, int types) {
    if (operand < 0 && PyTypeSet.isSubset(types, PyTypeSet.NUMBERS)) {
      loadTag(types); // A static final tag lets HotSpot remove the type checks on this constant.
    } else {
      loadReference(operand);
    }
    if ((types & PyTypeSet.NUMBERS) != 0) {
      loadBits(operand);
    } else {
      code.visitInsn(Opcodes.LCONST_0);
    }
  }

  /** Pops bits and a reference into {@code register}. */
  void storeTaggedValue(int register) {
    code.visitVarInsn(Opcodes.LSTORE, getBitsSlot(register));
    code.visitVarInsn(Opcodes.ASTORE, getReferenceSlot(register));
  }

  /**
   * Pops a value of {@code javaType} into {@code register}. For {@code void}, it pops nothing and
   * stores Python's None.
   */
  void storeJavaValue(int register, Class<?> javaType, int types) {
    if (javaType == void.class) {
      code.visitInsn(Opcodes.ACONST_NULL);
    } else if (javaType == boolean.class) {
      code.visitInsn(Opcodes.I2L);
    } else if (javaType == double.class) {
      invokeMethod(TaggedValues.class, "toBits", double.class);
    }
    if (javaType.isPrimitive() && javaType != void.class) {
      code.visitVarInsn(Opcodes.LSTORE, getBitsSlot(register));
      loadTag(types);
      code.visitVarInsn(Opcodes.ASTORE, getReferenceSlot(register));
      return;
    }
    if ((types & PyTypeSet.NUMBERS) != 0) {
      code.visitInsn(Opcodes.DUP);
      invokeMethod(TaggedValues.class, "toBits", Object.class);
    } else {
      code.visitInsn(Opcodes.LCONST_0);
    }
    storeTaggedValue(register);
  }

  /** Pushes {@code operand} as a value of {@code javaType}, which must accept all {@code types}. */
  void loadJavaValue(int operand, int types, Class<?> javaType) {
    if (javaType == long.class || javaType == boolean.class) {
      loadBits(operand);
      code.visitInsn(javaType == long.class ? Opcodes.NOP : Opcodes.L2I);
    } else if (javaType == double.class) {
      loadTaggedValue(operand, types);
      invokeMethod(TaggedValues.class, "toDouble", Object.class, long.class);
    } else if (operand >= 0 && javaType == Object.class && (types & PyTypeSet.NUMBERS) != 0) {
      loadTaggedValue(operand, types);
      invokeMethod(TaggedValues.class, "toObject", Object.class, long.class);
    } else {
      loadReference(operand);
      if (javaType != Object.class) {
        code.visitTypeInsn(Opcodes.CHECKCAST, Type.getInternalName(javaType));
      }
    }
  }

  /**
   * Emits a jump to {@code mismatchLabel} unless {@code operand} has one of {@code acceptedTypes},
   * which are those that a parameter of {@code javaType} accepts.
   */
  void emitTypeCheck(int operand, int acceptedTypes, Class<?> javaType, Label mismatchLabel) {
    loadReference(operand);
    if (javaType == Void.class) {
      code.visitJumpInsn(Opcodes.IFNONNULL, mismatchLabel);
      return;
    }
    if (javaType.isPrimitive() && Integer.bitCount(acceptedTypes) > 1) {
      String predicateName = acceptedTypes == PyTypeSet.NUMBERS ? "isNumber" : "isIntOrBool";
      invokeMethod(TaggedValues.class, predicateName, Object.class);
    } else {
      code.visitTypeInsn(
          Opcodes.INSTANCEOF, Type.getInternalName(PyTypeSet.toBoxedClass(javaType)));
    }
    code.visitJumpInsn(Opcodes.IFEQ, mismatchLabel);
  }

  /**
   * Pushes the tag for {@code types}, which is a single numeric type, or {@code UNBOUND} for an
   * unassigned variable.
   */
  void loadTag(int types) {
    String fieldName =
        types == PyTypeSet.UNBOUND
            ? "UNBOUND"
            : PyType.values()[Integer.numberOfTrailingZeros(types)].name();
    code.visitFieldInsn(
        Opcodes.GETSTATIC, Type.getInternalName(TaggedValues.class), fieldName, OBJECT_DESCRIPTOR);
  }

  /** Emits a call of the method {@code name}, and throws {@link LinkageError} if there is none. */
  void invokeMethod(Class<?> owner, String name, Class<?>... parameterTypes) {
    try {
      invokeMethod(owner.getDeclaredMethod(name, parameterTypes));
    } catch (NoSuchMethodException e) {
      throw new LinkageError(owner.getName() + " has no method " + name, e);
    }
  }

  void invokeMethod(Method method) {
    code.visitMethodInsn(
        Modifier.isStatic(method.getModifiers()) ? Opcodes.INVOKESTATIC : Opcodes.INVOKEVIRTUAL,
        Type.getInternalName(method.getDeclaringClass()),
        method.getName(),
        Type.getMethodDescriptor(method),
        false);
  }

  private int getReferenceSlot(int register) {
    int denseIndex =
        denseIndexByRegister.computeIfAbsent(register, _ -> denseIndexByRegister.size());
    return firstRegisterSlot + SLOTS_PER_REGISTER * denseIndex;
  }

  private int getBitsSlot(int register) {
    return getReferenceSlot(register) + 1;
  }
}
