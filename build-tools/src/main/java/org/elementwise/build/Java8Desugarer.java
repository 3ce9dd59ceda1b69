package org.elementwise.build;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import net.bytebuddy.jar.asm.ClassReader;
import net.bytebuddy.jar.asm.ClassVisitor;
import net.bytebuddy.jar.asm.ClassWriter;
import net.bytebuddy.jar.asm.FieldVisitor;
import net.bytebuddy.jar.asm.MethodVisitor;
import net.bytebuddy.jar.asm.Opcodes;
import net.bytebuddy.jar.asm.RecordComponentVisitor;
import net.bytebuddy.jar.asm.commons.ClassRemapper;
import net.bytebuddy.jar.asm.commons.SimpleRemapper;
import org.jspecify.annotations.Nullable;

/**
 * Rewrites class files that javac compiled for Java 25, so that they run on Java 8.
 *
 * <ul>
 *   <li>A record becomes a subclass of {@code RecordBackport}, and a sealed type becomes unsealed.
 *   <li>A pattern switch is linked by {@code SwitchBootstrapsBackport}. If one of its labels is not
 *       a type, the build fails.
 *   <li>The private members of nested classes and of their enclosing class become package-private,
 *       because Java 8 has no nest-based access control.
 *   <li>A call of {@code List.of} becomes a call of {@code ListBackport.of}, and likewise for every
 *       method with a backport. The Maven profile {@code checks} reports calls of any other method
 *       that Java 8 lacks.
 * </ul>
 *
 * <p>Rewriting is idempotent, because an incremental build passes the same class files again.
 */
public final class Java8Desugarer extends ClassVisitor {
  /** The Java 8 replacements of the classes that javac refers to implicitly. */
  private static final Map<String, String> CLASS_REPLACEMENTS =
      Map.of(
          "java/lang/Record",
          BackportRegistry.BACKPORT_PACKAGE + "RecordBackport",
          "java/lang/MatchException",
          "java/lang/IllegalStateException");

  private static final Set<String> GENERATED_RECORD_METHODS =
      Set.of("equals", "hashCode", "toString");

  private final BackportRegistry registry;
  private String className = "";
  private boolean isRecord;
  private boolean isInNest;

  private Java8Desugarer(ClassVisitor next, BackportRegistry registry) {
    super(Opcodes.ASM9, next);
    this.registry = registry;
  }

  /** Takes one argument, the directory to pass to {@link #desugarDirectory}. */
  public static void main(String[] arguments) throws IOException {
    desugarDirectory(Path.of(arguments[0]));
  }

  /**
   * Rewrites the class files under {@code classDirectory} in place. The backports must be in that
   * directory or on the class path.
   *
   * @throws IllegalArgumentException if a class has a pattern switch that cannot be desugared
   */
  static void desugarDirectory(Path classDirectory) throws IOException {
    URL[] urls = {classDirectory.toUri().toURL()};
    try (URLClassLoader loader = new URLClassLoader(urls, Java8Desugarer.class.getClassLoader());
        Stream<Path> files = Files.walk(classDirectory)) {
      BackportRegistry registry = new BackportRegistry(loader);
      for (Path classFile : files.filter(file -> file.toString().endsWith(".class")).toList()) {
        Files.write(classFile, desugarClass(Files.readAllBytes(classFile), registry));
      }
    }
  }

  private static byte[] desugarClass(byte[] classBytes, BackportRegistry registry) {
    ClassWriter writer = new ClassWriter(0);
    SimpleRemapper remapper = new SimpleRemapper(Opcodes.ASM9, CLASS_REPLACEMENTS);
    new ClassReader(classBytes)
        .accept(new ClassRemapper(new Java8Desugarer(writer, registry), remapper), 0);
    return writer.toByteArray();
  }

  @Override
  public void visit(
      int version,
      int access,
      String name,
      String signature,
      String superName,
      String[] interfaces) {
    className = name.replace('/', '.');
    isRecord = (access & Opcodes.ACC_RECORD) != 0;
    super.visit(Opcodes.V1_8, access & ~Opcodes.ACC_RECORD, name, signature, superName, interfaces);
  }

  // The next four methods do not call super, which drops their attributes from the class file.

  @Override
  public void visitNestHost(String nestHost) {
    isInNest = true;
  }

  @Override
  public void visitNestMember(String nestMember) {
    isInNest = true;
  }

  @Override
  public void visitPermittedSubclass(String permittedSubclass) {}

  @Override
  public @Nullable RecordComponentVisitor visitRecordComponent(
      String name, String descriptor, String signature) {
    return null;
  }

  @Override
  public FieldVisitor visitField(
      int access, String name, String descriptor, String signature, Object value) {
    return super.visitField(widenAccess(access), name, descriptor, signature, value);
  }

  @Override
  public @Nullable MethodVisitor visitMethod(
      int access, String name, String descriptor, String signature, String[] exceptions) {
    // javac marks the methods that it generates for a record as final, unlike a typical override.
    if (isRecord && (access & Opcodes.ACC_FINAL) != 0 && GENERATED_RECORD_METHODS.contains(name)) {
      return null; // The method is inherited from RecordBackport instead.
    }
    MethodVisitor writer =
        super.visitMethod(widenAccess(access), name, descriptor, signature, exceptions);
    return new PatternSwitchChecker(
        new BackportCallRewriter(writer, registry), className + "." + name);
  }

  /**
   * Makes a private member of a class in a nest package-private. Synthetic members stay private:
   * otherwise the method for a lambda in a subclass could override one with the same generated
   * name.
   */
  private int widenAccess(int access) {
    return isInNest && (access & Opcodes.ACC_SYNTHETIC) == 0
        ? access & ~Opcodes.ACC_PRIVATE
        : access;
  }
}
