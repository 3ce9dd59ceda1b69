package org.elementwise.udf;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.List;
import org.apache.spark.api.python.PythonEvalType;
import org.apache.spark.api.python.SimplePythonFunction;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.PythonUserDefinedType;
import org.elementwise.conf.PythonWorkerConf;
import org.elementwise.udf.UdfCallSite.ConversionMode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UdfCallSiteTest {
  private static final String LEGACY_PANDAS_KEY =
      "spark.sql.legacy.execution.pythonUDF.pandas.conversion.enabled";
  private static final String FALLBACK_ON_UDT_KEY =
      "spark.sql.execution.pythonUDF.arrow.legacy.fallbackOnUDT";
  private static final int PICKLED_UDF = PythonEvalType.SQL_BATCHED_UDF();
  private static final int ARROW_OPTIMIZED_UDF = PythonEvalType.SQL_ARROW_BATCHED_UDF();
  private static final DataType LONG = DataTypes.LongType;
  private static final DataType ARRAY_OF_UDT =
      DataTypes.createArrayType(new PythonUserDefinedType(LONG, "Point", ""));

  private final SQLConf sqlConf = new SQLConf();

  @ParameterizedTest
  @CsvSource({
    // Eval type, legacy pandas conversion, conversion mode, depends on the batch, is an iterator.
    "SQL_BATCHED_UDF,            false, PICKLED,             false, false",
    "SQL_BATCHED_UDF,            true,  PICKLED,             false, false",
    "SQL_ARROW_BATCHED_UDF,      false, ARROW_OPTIMIZED,     false, false",
    "SQL_ARROW_BATCHED_UDF,      true,  ARROW_LEGACY_PANDAS, true,  false",
    "SQL_SCALAR_PANDAS_UDF,      true,  VECTORIZED,          true,  false",
    "SQL_SCALAR_PANDAS_ITER_UDF, false, VECTORIZED,          true,  true",
    "SQL_SCALAR_ARROW_UDF,       false, VECTORIZED,          true,  false",
    "SQL_SCALAR_ARROW_ITER_UDF,  false, VECTORIZED,          true,  true"
  })
  void conversionModeFollowsEvalTypeAndLegacySetting(
      String evalTypeName,
      String legacyPandasSetting,
      ConversionMode expectedMode,
      boolean dependsOnBatch,
      boolean isIterator)
      throws ReflectiveOperationException {
    sqlConf.setConfString(LEGACY_PANDAS_KEY, legacyPandasSetting);
    int evalType = (Integer) PythonEvalType.class.getMethod(evalTypeName).invoke(null);

    UdfCallSite callSite = createCallSite(evalType, LONG, LONG);

    assertThat(callSite.conversionMode()).isEqualTo(expectedMode);
    assertThat(callSite.dependsOnBatch()).isEqualTo(dependsOnBatch);
    assertThat(callSite.udf().isIterator()).isEqualTo(isIterator);
  }

  @ParameterizedTest
  @CsvSource({"true, PICKLED", "false, ARROW_OPTIMIZED"})
  void nestedUserDefinedTypeIsPickledOnlyUnderFallbackSetting(
      String fallbackSetting, ConversionMode expectedMode) {
    sqlConf.setConfString(FALLBACK_ON_UDT_KEY, fallbackSetting);
    assertThat(createCallSite(ARROW_OPTIMIZED_UDF, ARRAY_OF_UDT, LONG).conversionMode())
        .isEqualTo(expectedMode);
    assertThat(createCallSite(ARROW_OPTIMIZED_UDF, LONG, ARRAY_OF_UDT).conversionMode())
        .isEqualTo(expectedMode);
    assertThat(createCallSite(ARROW_OPTIMIZED_UDF, LONG, LONG).conversionMode())
        .isEqualTo(ConversionMode.ARROW_OPTIMIZED);
  }

  @Test
  void mapResultOfPickledUdfIsNotRawEncodable() {
    DataType mapType = DataTypes.createMapType(DataTypes.StringType, LONG);
    assertThat(createCallSite(PICKLED_UDF, LONG, mapType).canMarshalResults()).isFalse();
    assertThat(createCallSite(PICKLED_UDF, mapType, LONG).canMarshalResults()).isTrue();
    assertThat(createCallSite(ARROW_OPTIMIZED_UDF, LONG, mapType).canMarshalResults()).isTrue();
  }

  @Test
  void exceptionNamesUdfAndElement() {
    assertThat(UdfCallSite.createUdfException("f", "ValueError\n", List.of(2, 0)))
        .hasMessageContaining("ValueError\nRaised by the Python UDF f at element [2][0].");
    assertThat(UdfCallSite.createUdfException("f", "ValueError\n", List.of()))
        .hasMessageContaining("Raised by the Python UDF f.");
  }

  private UdfCallSite createCallSite(int evalType, DataType argumentType, DataType resultType) {
    var function =
        new SimplePythonFunction(
            new byte[0], new HashMap<>(), List.of(), "python", "3", List.of(), null);
    var udf =
        new PythonUdfDescriptor("f", function, evalType, List.of(""), resultType, true, false);
    PythonWorkerConf conf = SQLConf.withExistingConf(sqlConf, PythonWorkerConf::fromActiveSession);
    return UdfCallSite.of(udf, 1, List.of(argumentType), conf);
  }
}
