package org.elementwise.util;

import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.FloatType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** Classifies and creates Spark's data types. */
public final class DataTypeUtils {
  private static final Map<DataType, Integer> INTEGER_BIT_WIDTHS =
      Map.of(
          DataTypes.ByteType, 8,
          DataTypes.ShortType, 16,
          DataTypes.IntegerType, 32,
          DataTypes.LongType, 64);

  private static final Set<DataType> BINARY_AND_DATETIME_TYPES =
      Set.of(
          DataTypes.BinaryType,
          DataTypes.DateType,
          DataTypes.TimestampType,
          DataTypes.TimestampNTZType);

  private DataTypeUtils() {}

  /** Returns the element type of {@code array}, whose type must be an {@link ArrayType}. */
  public static DataType getElementType(Expression array) {
    return ((ArrayType) array.dataType()).elementType();
  }

  /** Returns the width of {@code type} in bits, or 0 if it is not an integer type. */
  public static int getIntegerBitWidth(DataType type) {
    return INTEGER_BIT_WIDTHS.getOrDefault(type, 0);
  }

  public static boolean isFloatingPoint(DataType type) {
    return type instanceof DoubleType || type instanceof FloatType;
  }

  /**
   * Returns true for the boolean, integer and floating-point types, and for strings with the
   * default collation, which compare by code point as Python's do.
   */
  public static boolean isScalarWithPythonSemantics(DataType type) {
    return getIntegerBitWidth(type) > 0
        || isFloatingPoint(type)
        || type instanceof BooleanType
        || DataTypes.StringType.equals(type);
  }

  /**
   * Returns true if Python can reproduce Spark's computations on values of {@code type} exactly.
   * These are the types of {@link #isScalarWithPythonSemantics}, and arrays and structs of them.
   */
  public static boolean hasPythonSemantics(DataType type) {
    return !containsType(type, MapType.class)
        && allLeafTypesMatch(type, DataTypeUtils::isScalarWithPythonSemantics);
  }

  /**
   * Returns true if a column of {@code type} can be sent to Python in the agent's own binary
   * columnar format (see {@code RawColumnEncoder}), without Spark's conversion of each value.
   */
  public static boolean isRawEncodable(DataType type) {
    return allLeafTypesMatch(
        type,
        leafType ->
            isScalarWithPythonSemantics(leafType)
                || leafType instanceof DecimalType
                || BINARY_AND_DATETIME_TYPES.contains(leafType));
  }

  /**
   * Returns true if every leaf type, inside any arrays, maps and structs, satisfies {@code
   * predicate}. A map whose key type fails {@link #isScalarWithPythonSemantics} counts as a leaf,
   * as does a struct with no fields or duplicate names.
   */
  public static boolean allLeafTypesMatch(DataType type, Predicate<DataType> predicate) {
    boolean isSupportedContainer =
        type instanceof ArrayType
            || (type instanceof MapType map && isScalarWithPythonSemantics(map.keyType()))
            || (type instanceof StructType struct
                && struct.fields().length > 0
                && hasUniqueFieldNames(struct));
    return isSupportedContainer
        ? getChildTypes(type).stream()
            .allMatch(childType -> allLeafTypesMatch(childType, predicate))
        : predicate.test(type);
  }

  private static boolean hasUniqueFieldNames(StructType struct) {
    return new HashSet<>(List.of(struct.fieldNames())).size() == struct.fields().length;
  }

  /**
   * Returns true if {@code type}, or a type nested in it, is an instance of {@code typeClass}. The
   * SQL type behind a user-defined type is not searched.
   */
  public static boolean containsType(DataType type, Class<?> typeClass) {
    return typeClass.isInstance(type)
        || getChildTypes(type).stream().anyMatch(childType -> containsType(childType, typeClass));
  }

  /**
   * Returns an array's element type, a map's key and value types, or a struct's field types. The
   * list is empty for any other type.
   */
  public static List<DataType> getChildTypes(DataType type) {
    if (type instanceof ArrayType array) {
      return List.of(array.elementType());
    }
    if (type instanceof MapType map) {
      return List.of(map.keyType(), map.valueType());
    }
    return type instanceof StructType struct
        ? Stream.of(struct.fields()).map(StructField::dataType).toList()
        : List.of();
  }

  /**
   * Returns a struct with the nullable fields {@code _0}, {@code _1} and so on. Spark writes
   * collations in a field's metadata, so the struct's JSON form preserves them.
   */
  public static StructType createStructType(List<DataType> fieldTypes) {
    List<String> fieldNames = createPositionalNames(fieldTypes.size());
    StructField[] fields = new StructField[fieldTypes.size()];
    Arrays.setAll(
        fields, i -> DataTypes.createStructField(fieldNames.get(i), fieldTypes.get(i), true));
    return new StructType(fields);
  }

  public static List<DataType> getDataTypes(List<? extends Expression> expressions) {
    return expressions.stream().map(Expression::dataType).toList();
  }

  /** Returns the field names {@code _0}, {@code _1} and so on. */
  static List<String> createPositionalNames(int fieldCount) {
    return IntStream.range(0, fieldCount).mapToObj(i -> "_" + i).toList();
  }
}
