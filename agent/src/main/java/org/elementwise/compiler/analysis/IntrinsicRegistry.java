package org.elementwise.compiler.analysis;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.elementwise.compiler.intrinsics.BytesOps;
import org.elementwise.compiler.intrinsics.CaseOps;
import org.elementwise.compiler.intrinsics.CharacterClassOps;
import org.elementwise.compiler.intrinsics.ComparisonOps;
import org.elementwise.compiler.intrinsics.DateFormatting;
import org.elementwise.compiler.intrinsics.DateOps;
import org.elementwise.compiler.intrinsics.DateParsing;
import org.elementwise.compiler.intrinsics.DecimalOps;
import org.elementwise.compiler.intrinsics.DictOps;
import org.elementwise.compiler.intrinsics.ErrorOps;
import org.elementwise.compiler.intrinsics.HashOps;
import org.elementwise.compiler.intrinsics.Intrinsic;
import org.elementwise.compiler.intrinsics.IterationOps;
import org.elementwise.compiler.intrinsics.JsonDecoder;
import org.elementwise.compiler.intrinsics.JsonEncoder;
import org.elementwise.compiler.intrinsics.ListOps;
import org.elementwise.compiler.intrinsics.MatchOps;
import org.elementwise.compiler.intrinsics.NumberOps;
import org.elementwise.compiler.intrinsics.NumberParsing;
import org.elementwise.compiler.intrinsics.ObjectOps;
import org.elementwise.compiler.intrinsics.ReductionBuiltins;
import org.elementwise.compiler.intrinsics.RegexOps;
import org.elementwise.compiler.intrinsics.RoundingOps;
import org.elementwise.compiler.intrinsics.RowOps;
import org.elementwise.compiler.intrinsics.SequenceOps;
import org.elementwise.compiler.intrinsics.SetOps;
import org.elementwise.compiler.intrinsics.StringFormatting;
import org.elementwise.compiler.intrinsics.StringOps;
import org.elementwise.compiler.intrinsics.TimedeltaOps;
import org.elementwise.compiler.intrinsics.VectorOps;
import org.elementwise.compiler.types.PyType;

/**
 * Finds the methods annotated with {@link Intrinsic} by the names that the IR uses. Each is an
 * overload of an intrinsic: a Java implementation of a Python operation.
 */
public final class IntrinsicRegistry {
  private static final Pattern IN_PLACE_OPERATOR = Pattern.compile("([-+*/%&|^]+|<<|>>)=");

  private static final Map<String, List<Overload>> OVERLOADS_BY_NAME =
      indexOverloads(
          BytesOps.class,
          CaseOps.class,
          CharacterClassOps.class,
          ComparisonOps.class,
          DateFormatting.class,
          DateOps.class,
          DateParsing.class,
          DecimalOps.class,
          DictOps.class,
          ErrorOps.class,
          HashOps.class,
          IterationOps.class,
          JsonDecoder.class,
          JsonEncoder.class,
          ListOps.class,
          MatchOps.class,
          NumberOps.class,
          NumberParsing.class,
          ObjectOps.class,
          ReductionBuiltins.class,
          RegexOps.class,
          RoundingOps.class,
          RowOps.class,
          SequenceOps.class,
          SetOps.class,
          StringFormatting.class,
          StringOps.class,
          TimedeltaOps.class,
          VectorOps.class);

  private IntrinsicRegistry() {}

  /**
   * Returns the overloads of {@code intrinsicName}, most specific first; empty if it is unknown.
   */
  static List<Overload> getOverloads(String intrinsicName) {
    return OVERLOADS_BY_NAME.getOrDefault(intrinsicName, List.of());
  }

  /** Returns each method that implements an intrinsic, once. */
  public static Stream<Method> streamMethods() {
    return OVERLOADS_BY_NAME.values().stream()
        .flatMap(List::stream)
        .map(overload -> overload.method)
        .distinct();
  }

  static boolean isInPlaceOperator(String intrinsicName) {
    return IN_PLACE_OPERATOR.matcher(intrinsicName).matches();
  }

  /**
   * Returns true if {@code intrinsicName} is an in-place operator, or has an overload that declares
   * a mutation. An in-place operator counts even for operand types that have no overload, since the
   * Python worker then evaluates the UDF call, and mutates the operand.
   */
  public static boolean mayMutateFirstOperand(String intrinsicName) {
    return isInPlaceOperator(intrinsicName)
        || getOverloads(intrinsicName).stream()
            .anyMatch(overload ->
                overload.method.getReturnType() == void.class
                    || overload.annotation.mutatesReceiver());
  }

  private static Map<String, List<Overload>> indexOverloads(Class<?>... intrinsicClasses) {
    // Ties are broken by signature, because Class.getMethods has no defined order.
    List<Overload> overloads =
        Stream.of(intrinsicClasses)
            .flatMap(intrinsicClass -> Stream.of(intrinsicClass.getMethods()))
            .filter(method -> method.isAnnotationPresent(Intrinsic.class))
            .map(Overload::new)
            .sorted(
                Comparator.comparingInt(Overload::countAcceptedTypes)
                    .thenComparing(overload -> overload.method.toString()))
            .toList();
    Map<String, List<Overload>> overloadsByName = new HashMap<>();
    for (Overload overload : overloads) {
      for (String name : listNames(overload)) {
        overloadsByName.computeIfAbsent(name, _ -> new ArrayList<>()).add(overload);
      }
    }
    return overloadsByName;
  }

  /**
   * Returns the names in the annotation of {@code overload}. A method such as {@code str.lower}
   * also gets the name {@code .lower}, which the compiler's frontend, in the Python worker, emits
   * if the receiver's type is unknown.
   */
  private static List<String> listNames(Overload overload) {
    return Stream.of(overload.annotation.value())
        .flatMap(name ->
            isMethodName(name)
                ? Stream.of(name, name.substring(name.indexOf('.')))
                : Stream.of(name))
        .toList();
  }

  private static boolean isMethodName(String name) {
    String qualifier = name.substring(0, Math.max(0, name.lastIndexOf('.')));
    return Stream.of(PyType.values()).anyMatch(type -> type.pythonName.equals(qualifier));
  }
}
