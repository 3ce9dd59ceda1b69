package org.elementwise.vector;

import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.SpecificInternalRow;
import org.apache.spark.sql.catalyst.expressions.codegen.CodeGenerator;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.elementwise.util.DataTypeUtils;

/** The Java type that represents a Catalyst {@link DataType} in Spark's generated code. */
public enum PhysicalType {
  BOOLEAN(1),
  BYTE(1),
  SHORT(2),
  INT(4),
  LONG(8),
  FLOAT(4),
  DOUBLE(8),
  OBJECT(8);

  /** The size of an element's fixed-length slot in an {@code UnsafeArrayData}. */
  final int widthInBytes;

  PhysicalType(int widthInBytes) {
    this.widthInBytes = widthInBytes;
  }

  public static PhysicalType of(DataType dataType) {
    return switch (CodeGenerator.javaType(dataType)) {
      case "boolean" -> BOOLEAN;
      case "byte" -> BYTE;
      case "short" -> SHORT;
      case "int" -> INT;
      case "long" -> LONG;
      case "float" -> FLOAT;
      case "double" -> DOUBLE;
      default -> OBJECT;
    };
  }

  /**
   * Returns true if a number can be narrowed to this type without overflow. Narrowing to {@link
   * #FLOAT} may still lose precision.
   *
   * @param bits an integer, or the bits of a double if this is a floating-point type
   */
  public boolean isInRange(long bits) {
    if (this == FLOAT) {
      double value = Double.longBitsToDouble(bits);
      return Float.isInfinite((float) value) == Double.isInfinite(value);
    }
    int unusedBitCount = Long.SIZE - Byte.SIZE * widthInBytes;
    return bits << unusedBitCount >> unusedBitCount == bits;
  }

  /**
   * For {@link #FLOAT}, rounds the double in {@code bits} to single precision, and returns the bits
   * of the rounded double. For other types, returns {@code bits} unchanged.
   */
  public long roundToPrecision(long bits) {
    return this == FLOAT ? Double.doubleToRawLongBits((float) Double.longBitsToDouble(bits)) : bits;
  }

  /** Returns a mutable row whose only field holds a value of {@code dataType} without boxing. */
  public static InternalRow createSingleFieldRow(DataType dataType) {
    return new SpecificInternalRow(
        DataTypeUtils.createStructType(List.of(of(dataType).toRepresentativeDataType())));
  }

  /** Returns one of the Catalyst types that have this physical type. */
  private DataType toRepresentativeDataType() {
    return switch (this) {
      case BOOLEAN -> DataTypes.BooleanType;
      case BYTE -> DataTypes.ByteType;
      case SHORT -> DataTypes.ShortType;
      case INT -> DataTypes.IntegerType;
      case LONG -> DataTypes.LongType;
      case FLOAT -> DataTypes.FloatType;
      case DOUBLE -> DataTypes.DoubleType;
      case OBJECT -> DataTypes.NullType;
    };
  }
}
