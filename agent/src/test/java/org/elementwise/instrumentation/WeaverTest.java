package org.elementwise.instrumentation;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.ArrayList;
import java.util.List;
import net.bytebuddy.jar.asm.ClassReader;
import net.bytebuddy.jar.asm.ClassVisitor;
import net.bytebuddy.jar.asm.MethodVisitor;
import net.bytebuddy.jar.asm.Opcodes;
import net.bytebuddy.jar.asm.Type;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Weaves the class files of the Spark version that the agent is compiled against. */
class WeaverTest {
  private static final ClassLoader LOADER = WeaverTest.class.getClassLoader();

  private record AdviceCall(String callerName, String adviceName, String adviceDescriptor) {}

  @ParameterizedTest
  @EnumSource
  void wovenMethodCallsItsAdvice(InstrumentedMethod method) throws Exception {
    List<AdviceCall> calls = findAdviceCalls(weaveOwner(method));

    assertThat(calls).isNotEmpty();
    for (AdviceCall call : calls) {
      assertThat(call.callerName()).isEqualTo(method.methodName);
      assertThat(call.adviceName()).isEqualTo(method.adviceName);
      // Throws unless Spark's classes could link to this name and descriptor.
      MethodHandles.publicLookup()
          .findStatic(
              Advice.class,
              call.adviceName(),
              MethodType.fromMethodDescriptorString(call.adviceDescriptor(), LOADER));
    }
  }

  @ParameterizedTest
  @EnumSource
  void wovenClassPassesBytecodeVerification(InstrumentedMethod method) throws IOException {
    byte[] classFile = weaveOwner(method);
    Class<?> wovenClass =
        new ClassLoader(LOADER) {
          Class<?> defineWovenClass() {
            return defineClass(method.getOwnerClassName(), classFile, 0, classFile.length);
          }
        }.defineWovenClass();

    // Reflection links, and therefore verifies, the class without initializing it.
    assertThat(wovenClass.getDeclaredConstructors()).isNotEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void methodIsFoundByItsOwner(InstrumentedMethod method) {
    assertThat(InstrumentedMethod.findByOwner(method.owner)).isEqualTo(method);
  }

  @Test
  void classWithoutMethodNameIsNotWoven() throws IOException {
    byte[] classFile = readClassFile(InstrumentedMethod.SHARED_STATE_INIT);
    assertThat(Weaver.weaveClass(classFile, InstrumentedMethod.PLANNING)).isNull();
  }

  @Test
  void methodWithDifferentParameterTypeIsNotWoven() throws IOException {
    // Both methods are named apply, but one takes a SparkPlan and the other a LogicalPlan.
    byte[] classFile = readClassFile(InstrumentedMethod.PHYSICAL_PLAN_PREPARATION);
    assertThat(Weaver.weaveClass(classFile, InstrumentedMethod.LAMBDA_RESOLUTION)).isNull();
  }

  private static byte[] weaveOwner(InstrumentedMethod method) throws IOException {
    byte[] wovenClassFile = Weaver.weaveClass(readClassFile(method), method);
    assertThat(wovenClassFile).as("Spark declares %s", method).isNotNull();
    return wovenClassFile;
  }

  private static byte[] readClassFile(InstrumentedMethod method) throws IOException {
    try (InputStream classFile = LOADER.getResourceAsStream(method.owner + ".class")) {
      return classFile.readAllBytes();
    }
  }

  private static List<AdviceCall> findAdviceCalls(byte[] classFile) {
    List<AdviceCall> calls = new ArrayList<>();
    ClassVisitor visitor =
        new ClassVisitor(Opcodes.ASM9) {
          @Override
          public MethodVisitor visitMethod(
              int access, String name, String descriptor, String signature, String[] exceptions) {
            return new MethodVisitor(Opcodes.ASM9) {
              @Override
              public void visitMethodInsn(
                  int opcode,
                  String owner,
                  String calledName,
                  String calledDescriptor,
                  boolean isInterface) {
                if (owner.equals(Type.getInternalName(Advice.class))) {
                  calls.add(new AdviceCall(name, calledName, calledDescriptor));
                }
              }
            };
          }
        };
    new ClassReader(classFile).accept(visitor, 0);
    return calls;
  }
}
