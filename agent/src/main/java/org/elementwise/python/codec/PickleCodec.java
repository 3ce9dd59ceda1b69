package org.elementwise.python.codec;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import net.razorvine.pickle.Pickler;
import net.razorvine.pickle.Unpickler;
import org.apache.spark.sql.catalyst.expressions.GenericRowWithSchema;
import org.apache.spark.sql.catalyst.expressions.UnsafeArrayData;
import org.apache.spark.sql.catalyst.util.ArrayBasedMapData;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.execution.python.EvaluatePython;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.elementwise.shims.ReflectiveMember;
import org.elementwise.shims.ScalaConverters;
import org.jspecify.annotations.Nullable;

/** Pickles and unpickles values, and exposes Spark's conversions for pickled UDFs. */
public final class PickleCodec {
  private PickleCodec() {}

  public static byte[] pickle(Object value) {
    try {
      return new Pickler(/* useMemo= */ false).dumps(value);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static @Nullable Object unpickle(byte[] pickle) {
    try {
      return new Unpickler().loads(pickle);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Converts a Catalyst {@code value} to the object that Spark would pickle for it, except that a
   * struct becomes a plain tuple, because pickling its schema is slow.
   */
  public static @Nullable Object toPython(
      @Nullable Object value, DataType type, boolean binaryAsBytes) {
    return stripSchemas(
        ReflectiveMember.TO_JAVA.invoke(
            null, value, type, binaryAsBytes, ScalaConverters.toOption(null)));
  }

  private static @Nullable Object stripSchemas(@Nullable Object value) {
    if (value instanceof GenericRowWithSchema row) {
      return Stream.of(row.values()).map(PickleCodec::stripSchemas).toArray();
    }
    if (value instanceof List<?> items) {
      return items.stream().map(PickleCodec::stripSchemas).toList();
    }
    if (value instanceof Map<?, ?> entries) {
      Map<@Nullable Object, @Nullable Object> copy = new LinkedHashMap<>();
      entries.forEach((key, item) -> copy.put(stripSchemas(key), stripSchemas(item)));
      return copy;
    }
    return value;
  }

  /**
   * Returns the indexes of a map's entries in the order in which Spark pickles them, which is that
   * of a hash map. Of entries with equal keys, only one is included.
   */
  public static int[] getPickledEntryOrder(ArrayData keys, DataType keyType) {
    int[] indexes = new int[keys.numElements()];
    Arrays.setAll(indexes, i -> i);
    MapData indexesByKey = new ArrayBasedMapData(keys, UnsafeArrayData.fromPrimitiveArray(indexes));
    Object javaMap =
        ReflectiveMember.TO_JAVA.invokeStatic(
            Object.class,
            indexesByKey,
            DataTypes.createMapType(keyType, DataTypes.IntegerType, false),
            false,
            ScalaConverters.toOption(null));
    return ((Map<?, ?>) javaMap).values().stream().mapToInt(Integer.class::cast).toArray();
  }

  /**
   * Returns true if a pickled value of {@code type} needs {@code DataType.fromInternal} in Python.
   * If one argument of a UDF does, Spark's worker applies it to all of them.
   */
  public static boolean needsConversionInPython(DataType type) {
    return EvaluatePython.needConversionInPython(type);
  }

  /** Returns Spark's function that coerces an unpickled result to a Catalyst {@code type}. */
  public static UnaryOperator<@Nullable Object> createResultCoercer(DataType type) {
    return EvaluatePython.makeFromJava(type)::apply;
  }
}
