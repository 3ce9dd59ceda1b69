package org.elementwise.compiler.runtime;

import java.util.Objects;
import org.elementwise.compiler.types.LocalZone;
import org.elementwise.udf.UdfCallSite;
import org.jspecify.annotations.Nullable;

/**
 * What decides how Spark converts a UDF's arguments and results, apart from their types.
 *
 * @param binaryAsBytes whether a binary argument is {@code bytes} rather than a {@code bytearray}
 * @param localZone the worker's time zone, which the frontend provides if the UDF has a timestamp
 */
public record ConversionRules(
    UdfCallSite.ConversionMode mode, boolean binaryAsBytes, @Nullable LocalZone localZone) {
  boolean isPickled() {
    return mode == UdfCallSite.ConversionMode.PICKLED;
  }

  LocalZone getLocalZone() {
    return Objects.requireNonNull(localZone);
  }
}
