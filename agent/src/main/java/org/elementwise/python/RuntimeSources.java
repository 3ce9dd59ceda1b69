package org.elementwise.python;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.JarURLConnection;
import java.net.URISyntaxException;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Collections;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.stream.Stream;

/**
 * Reads the source files of {@code elementwise_runtime}, the agent's code for Python workers, from
 * the class path.
 */
final class RuntimeSources {
  static final String BOOTSTRAP_FILE = "bootstrap.py";

  private RuntimeSources() {}

  /** Returns each file's source by its relative path, such as {@code values/__init__.py}. */
  static SortedMap<String, String> readAll() {
    String resourceName = "elementwise_runtime/" + BOOTSTRAP_FILE;
    return readAll(
        Objects.requireNonNull(RuntimeSources.class.getResource(resourceName), resourceName));
  }

  /**
   * Reads the Python files in and below the directory of {@code bootstrapUrl}. A class loader
   * cannot list resources, so this lists the jar or the directory that the URL points into.
   */
  static SortedMap<String, String> readAll(URL bootstrapUrl) {
    try {
      return bootstrapUrl.getProtocol().equals("file")
          ? readDirectory(Paths.get(bootstrapUrl.toURI()).resolveSibling(""))
          : readJar((JarURLConnection) bootstrapUrl.openConnection());
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot read the Python runtime at " + bootstrapUrl, e);
    } catch (URISyntaxException e) {
      throw new IllegalArgumentException("Invalid resource URL " + bootstrapUrl, e);
    }
  }

  private static SortedMap<String, String> readDirectory(Path directory) throws IOException {
    SortedMap<String, String> sources = new TreeMap<>();
    try (Stream<Path> paths = Files.walk(directory)) {
      for (Path file : paths.filter(path -> path.toString().endsWith(".py")).toList()) {
        sources.put(
            directory.relativize(file).toString().replace(File.separatorChar, '/'),
            new String(Files.readAllBytes(file), UTF_8));
      }
    }
    return sources;
  }

  private static SortedMap<String, String> readJar(JarURLConnection connection) throws IOException {
    String bootstrapEntry = connection.getEntryName();
    String prefix = bootstrapEntry.substring(0, bootstrapEntry.lastIndexOf('/') + 1);
    SortedMap<String, String> sources = new TreeMap<>();
    connection.setUseCaches(false); // A cached JarFile is shared, and must not be closed.
    try (JarFile jar = connection.getJarFile()) {
      for (JarEntry entry : Collections.list(jar.entries())) {
        if (entry.getName().startsWith(prefix) && entry.getName().endsWith(".py")) {
          try (InputStream in = jar.getInputStream(entry)) {
            sources.put(
                entry.getName().substring(prefix.length()), new String(in.readAllBytes(), UTF_8));
          }
        }
      }
    }
    return sources;
  }
}
