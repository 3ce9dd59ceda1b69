package org.elementwise.build;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import net.bytebuddy.jar.asm.ClassReader;
import net.bytebuddy.jar.asm.ClassVisitor;
import net.bytebuddy.jar.asm.Handle;
import net.bytebuddy.jar.asm.MethodVisitor;
import net.bytebuddy.jar.asm.Opcodes;
import org.jspecify.annotations.Nullable;

/**
 * Finds the backport of a JDK method. For a method of {@code Foo}, that is the public static method
 * of {@code org.elementwise.backport.FooBackport} with the same name and descriptor. For an
 * instance method, the backport takes the receiver as an additional first parameter.
 */
final class BackportRegistry {
  /** The internal name of the package with the backports, including the trailing slash. */
  static final String BACKPORT_PACKAGE = "org/elementwise/backport/";

  private static final int PUBLIC_STATIC = Opcodes.ACC_PUBLIC | Opcodes.ACC_STATIC;

  private final ClassLoader classLoader;
  private final Map<String, Set<Handle>> backportsByClassName = new HashMap<>();

  /** The backports' class files are read as resources of {@code classLoader}, and not loaded. */
  BackportRegistry(ClassLoader classLoader) {
    this.classLoader = classLoader;
  }

  /** Returns the backport of a method, which is identified as in a call instruction. */
  Optional<Handle> findBackport(boolean isStatic, String owner, String name, String descriptor) {
    if (!owner.startsWith("java/")) {
      return Optional.empty();
    }
    String className = BACKPORT_PACKAGE + owner.substring(owner.lastIndexOf('/') + 1) + "Backport";
    String backportDescriptor =
        isStatic ? descriptor : "(L" + owner + ";" + descriptor.substring(1);
    Set<Handle> backports = backportsByClassName.computeIfAbsent(className, this::readBackports);
    return Optional.of(createStaticHandle(className, name, backportDescriptor))
        .filter(backports::contains);
  }

  /** Returns the public static methods of {@code className}, or none if it does not exist. */
  private Set<Handle> readBackports(String className) {
    Set<Handle> backports = new HashSet<>();
    ClassVisitor methodCollector =
        new ClassVisitor(Opcodes.ASM9) {
          @Override
          public @Nullable MethodVisitor visitMethod(
              int access, String name, String descriptor, String signature, String[] exceptions) {
            if ((access & PUBLIC_STATIC) == PUBLIC_STATIC) {
              backports.add(createStaticHandle(className, name, descriptor));
            }
            return null;
          }
        };
    try (InputStream classFile = classLoader.getResourceAsStream(className + ".class")) {
      if (classFile != null) {
        new ClassReader(classFile.readAllBytes()).accept(methodCollector, ClassReader.SKIP_CODE);
      }
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot read the class file of " + className, e);
    }
    return backports;
  }

  private static Handle createStaticHandle(String owner, String name, String descriptor) {
    return new Handle(Opcodes.H_INVOKESTATIC, owner, name, descriptor, /* isInterface= */ false);
  }
}
