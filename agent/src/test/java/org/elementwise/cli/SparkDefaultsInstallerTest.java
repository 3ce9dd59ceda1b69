package org.elementwise.cli;

import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SparkDefaultsInstallerTest {

  @TempDir Path confDirectory;
  private Path sourceJar;
  private Path defaultsFile;
  private SparkDefaultsInstaller installer;

  @BeforeEach
  void createInstaller(@TempDir Path downloadDirectory) throws Exception {
    sourceJar = Files.writeString(downloadDirectory.resolve("agent.jar"), "first");
    defaultsFile = confDirectory.resolve("spark-defaults.conf");
    installer = new SparkDefaultsInstaller(defaultsFile);
  }

  @Test
  void uninstallDeletesDirectoryThatInstallCreated() throws Exception {
    SparkDefaultsInstaller nestedInstaller =
        new SparkDefaultsInstaller(confDirectory.resolve("conf/spark-defaults.conf"));
    assertThat(nestedInstaller.installAgent(sourceJar)).isTrue();
    assertThat(nestedInstaller.installAgent(sourceJar)).isFalse();
    assertThat(nestedInstaller.uninstallAgent()).isTrue();
    assertThat(nestedInstaller.uninstallAgent()).isFalse();
    assertThat(confDirectory).isEmptyDirectory();
  }

  @Test
  void uninstallKeepsPreexistingDirectory() throws Exception {
    installAndUninstall();
    assertThat(confDirectory).isEmptyDirectory();
  }

  @Test
  void uninstallKeepsPreexistingEmptyFile() throws Exception {
    Files.createFile(defaultsFile);
    installAndUninstall();
    assertThat(defaultsFile).isEmptyFile();
  }

  @Test
  void uninstallKeepsSettingsAddedAfterInstall() throws Exception {
    installer.installAgent(sourceJar);
    Files.writeString(defaultsFile, "spark.master local\n", StandardOpenOption.APPEND);
    installer.uninstallAgent();
    assertThat(defaultsFile).content().contains("spark.master local").doesNotContain("-javaagent");
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "windows-1252"})
  void existingBytesArePreservedInAnyEncoding(String encoding) throws Exception {
    byte[] originalContent = "# café…\r\n".getBytes(Charset.forName(encoding));
    Files.write(defaultsFile, originalContent);
    installer.installAgent(sourceJar);
    assertThat(Files.readAllBytes(defaultsFile)).startsWith(originalContent);
    installer.uninstallAgent();
    assertThat(defaultsFile).hasBinaryContent(originalContent);
  }

  @Test
  void utf16FileIsRejected() throws Exception {
    Files.writeString(defaultsFile, "spark.master local\r\n", UTF_16);
    assertThatThrownBy(() -> installer.installAgent(sourceJar))
        .hasMessageContaining("save it as UTF-8");
  }

  @Test
  void permissionsAndSymbolicLinkArePreserved() throws Exception {
    Path linkTarget = Files.writeString(confDirectory.resolve("target.conf"), "a b\n");
    Files.setPosixFilePermissions(linkTarget, PosixFilePermissions.fromString("rw-rw----"));
    Files.createSymbolicLink(defaultsFile, linkTarget.getFileName());
    installer.installAgent(sourceJar);
    assertThat(defaultsFile).isSymbolicLink();
    assertThat(linkTarget).content().contains("-javaagent");
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(linkTarget)))
        .isEqualTo("rw-rw----");
    assertThat(confDirectory.toFile().list()).hasSize(3);
  }

  @Test
  void danglingSymbolicLinkIsPreserved() throws Exception {
    Files.createSymbolicLink(defaultsFile, Path.of("target.conf"));
    installAndUninstall();
    assertThat(defaultsFile).isSymbolicLink();
    assertThat(confDirectory.resolve("target.conf")).doesNotExist();
  }

  @Test
  void reinstallUpdatesInstalledJar() throws Exception {
    installer.installAgent(sourceJar);
    Files.writeString(sourceJar, "second");
    assertThat(installer.installAgent(sourceJar)).isTrue();
    assertThat(installer.getInstalledJarPath()).hasContent("second");
    assertThat(defaultsFile)
        .content()
        .containsOnlyOnce("-javaagent:" + installer.getInstalledJarPath());
  }

  private void installAndUninstall() throws Exception {
    assertThat(installer.installAgent(sourceJar)).isTrue();
    assertThat(installer.uninstallAgent()).isTrue();
  }
}
