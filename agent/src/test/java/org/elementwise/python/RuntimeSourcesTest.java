package org.elementwise.python;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The runtime's modules are found by listing the jar or the directory that contains them. */
class RuntimeSourcesTest {
  private static final Map<String, String> FILES =
      Map.of(
          "org/runtime/bootstrap.py", "first = 1",
          "org/runtime/values/__init__.py", "second = 'é'",
          "org/runtime/notes.txt", "not Python",
          "org/runtime_other/module.py", "outside = True");
  private static final Map<String, String> EXPECTED_SOURCES =
      Map.of("bootstrap.py", "first = 1", "values/__init__.py", "second = 'é'");

  @Test
  void readsJarWithoutDirectoryEntries(@TempDir Path directory) throws IOException {
    Path jar = directory.resolve("agent 100%.jar");
    try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar))) {
      for (Map.Entry<String, String> file : FILES.entrySet()) {
        out.putNextEntry(new JarEntry(file.getKey()));
        out.write(file.getValue().getBytes(UTF_8));
      }
    }
    assertSourcesAreReadFrom(jar);
  }

  @Test
  void readsDirectory(@TempDir Path directory) throws IOException {
    Path classes = directory.resolve("classes 100%");
    for (Map.Entry<String, String> file : FILES.entrySet()) {
      Files.createDirectories(classes.resolve(file.getKey()).getParent());
      Files.writeString(classes.resolve(file.getKey()), file.getValue());
    }
    assertSourcesAreReadFrom(classes);
  }

  @Test
  void classPathHasEveryModuleOfTheSourceTree() throws IOException {
    URL bootstrapUrl = Path.of("src/main/python/elementwise_runtime/bootstrap.py").toUri().toURL();
    assertThat(RuntimeSources.readAll())
        .containsKeys("server.py", "values/__init__.py")
        .containsAllEntriesOf(RuntimeSources.readAll(bootstrapUrl));
  }

  /** An executor loads a jar from {@code addJar} through a {@link URLClassLoader} too. */
  private static void assertSourcesAreReadFrom(Path classPathEntry) throws IOException {
    try (URLClassLoader loader = new URLClassLoader(new URL[] {classPathEntry.toUri().toURL()})) {
      assertThat(RuntimeSources.readAll(loader.getResource("org/runtime/bootstrap.py")))
          .isEqualTo(EXPECTED_SOURCES);
    }
  }
}
