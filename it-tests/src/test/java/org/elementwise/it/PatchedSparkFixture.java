package org.elementwise.it;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import java.util.jar.Attributes;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Stream;
import net.bytebuddy.ByteBuddy;
import org.elementwise.it.patch.OtherAgent;

/** Writes patched classes and resources to {@code directory}, to override those of a driver. */
record PatchedSparkFixture(Path directory) {
  static Path getTestClassesDirectory() {
    return getCodeLocation(PatchedSparkFixture.class);
  }

  private static Path findCatalystJar(SparkInstallation spark) throws IOException {
    try (Stream<Path> jars = Files.list(spark.getSparkHome().resolve("jars"))) {
      return jars.filter(jar -> jar.getFileName().toString().startsWith("spark-catalyst_"))
          .findFirst()
          .orElseThrow();
    }
  }

  /** Returns the setting that puts the patched classes and their dependencies first. */
  String formatClassPathSetting() {
    return "spark.driver.extraClassPath="
        + String.join(
            File.pathSeparator,
            directory.resolve("classes").toString(),
            getTestClassesDirectory().toString(),
            getCodeLocation(ByteBuddy.class).toString());
  }

  void addResource(String entry, byte[] content) throws IOException {
    Path file = directory.resolve("classes").resolve(entry);
    Files.createDirectories(file.getParent());
    Files.write(file, content);
  }

  void patchClass(Path jar, String className, UnaryOperator<byte[]> patch) throws IOException {
    String entry = className.replace('.', '/') + ".class";
    try (JarFile file = new JarFile(jar.toFile())) {
      addResource(entry, patch.apply(file.getInputStream(file.getEntry(entry)).readAllBytes()));
    }
  }

  /** Patches a method that the agent requires, but that only queries with {@code exists} call. */
  void patchRequiredMethod(SparkInstallation spark, BiFunction<byte[], String, byte[]> patch)
      throws IOException {
    patchClass(
        findCatalystJar(spark),
        "org.apache.spark.sql.catalyst.expressions.ArrayExists",
        bytes -> patch.apply(bytes, "followThreeValuedLogic"));
  }

  /**
   * Patches each Spark SQL class that refers to one of {@code classes}, given as internal names.
   */
  void patchReferencingClasses(
      SparkInstallation spark, List<String> classes, UnaryOperator<byte[]> patch)
      throws IOException {
    try (DirectoryStream<Path> jars =
        Files.newDirectoryStream(
            spark.getSparkHome().resolve("jars"), "spark-{catalyst,sql}_*.jar")) {
      for (Path jar : jars) {
        try (JarFile file = new JarFile(jar.toFile())) {
          for (JarEntry entry :
              file.stream().filter(candidate -> candidate.getName().endsWith(".class")).toList()) {
            byte[] bytes = file.getInputStream(entry).readAllBytes();
            if (classes.stream().anyMatch(new String(bytes, ISO_8859_1)::contains)) {
              addResource(entry.getName(), patch.apply(bytes));
            }
          }
        }
      }
    }
  }

  /** Creates a jar whose manifest names {@link OtherAgent}, which must be on the class path. */
  Path createOtherAgentJar() throws IOException {
    Manifest manifest = new Manifest();
    manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
    manifest.getMainAttributes().putValue("Premain-Class", OtherAgent.class.getName());
    Path jar = directory.resolve("other-agent.jar");
    new JarOutputStream(Files.newOutputStream(jar), manifest).close();
    return jar;
  }

  private static Path getCodeLocation(Class<?> type) {
    try {
      return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
    } catch (URISyntaxException exception) {
      throw new AssertionError(exception);
    }
  }
}
