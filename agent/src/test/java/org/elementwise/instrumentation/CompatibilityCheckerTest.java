package org.elementwise.instrumentation;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.assertj.core.api.InstanceOfAssertFactories;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CompatibilityCheckerTest {
  @Test
  void sparkOnTheCompileClassPathHasNoProblems() {
    assertThat(CompatibilityChecker.findAllProblems()).isEmpty();
  }

  @Test
  void classWithoutInstrumentedMethodIsReported(@TempDir Path patchDirectory) throws Exception {
    // Shadow the class file of an optimizer rule with one that has no apply method.
    Path patchedFile = patchDirectory.resolve(InstrumentedMethod.SCAN_PRUNING.owner + ".class");
    Files.createDirectories(patchedFile.getParent());
    try (InputStream classFile = getClass().getResourceAsStream("Agent.class")) {
      Files.copy(classFile, patchedFile);
    }
    List<URL> classPath = new ArrayList<>(List.of(patchDirectory.toUri().toURL()));
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      classPath.add(Path.of(entry).toUri().toURL());
    }

    try (var loader =
        new URLClassLoader(classPath.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
      Class<?> checker = loader.loadClass(CompatibilityChecker.class.getName());
      assertThat(checker.getMethod("findAllProblems").invoke(null))
          .asInstanceOf(InstanceOfAssertFactories.LIST)
          .containsExactly(
              "org.apache.spark.sql.execution.datasources.v2"
                  + ".OptimizeMetadataOnlyDeleteFromTable$.apply");
    }
  }

  @Test
  void summaryNamesFirstProblemAndCountsTheOthers() {
    assertThat(CompatibilityChecker.summarizeProblems(List.of("A")))
        .startsWith("this Spark lacks A;");
    assertThat(CompatibilityChecker.summarizeProblems(List.of("A", "B", "C")))
        .startsWith("this Spark lacks A and 2 more;");
  }
}
