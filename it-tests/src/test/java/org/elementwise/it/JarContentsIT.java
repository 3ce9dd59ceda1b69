package org.elementwise.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.DataInputStream;
import java.io.IOException;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.junit.jupiter.api.Test;

/**
 * The jar joins the driver's class path, so nothing in it may shadow a class of Spark or the user.
 */
class JarContentsIT {
  @Test
  void jarHoldsOnlyOurPackageAndMetadata() throws IOException {
    assertThat(listJarFiles())
        .contains("org/elementwise/instrumentation/Agent.class")
        .allMatch(name -> name.startsWith("org/elementwise/") || name.startsWith("META-INF/"));
  }

  @Test
  void metadataHoldsNoClassesAndRegistersNoServices() throws IOException {
    assertThat(listJarFiles())
        .filteredOn(name -> name.startsWith("META-INF/"))
        .noneMatch(name -> name.endsWith(".class") || name.startsWith("META-INF/services/"));
  }

  @Test
  void everyClassLoadsOnJava8() throws IOException {
    try (JarFile jar = new JarFile(ProjectPaths.getAgentJar().toFile())) {
      for (String name : listJarFiles().stream().filter(file -> file.endsWith(".class")).toList()) {
        DataInputStream header = new DataInputStream(jar.getInputStream(jar.getEntry(name)));
        header.skipNBytes(6); // The magic number and the minor version.
        assertThat(header.readUnsignedShort()).as(name).isLessThanOrEqualTo(52);
      }
    }
  }

  private static List<String> listJarFiles() throws IOException {
    try (JarFile jar = new JarFile(ProjectPaths.getAgentJar().toFile())) {
      return jar.stream().filter(entry -> !entry.isDirectory()).map(JarEntry::getName).toList();
    }
  }
}
