package org.elementwise.compiler.intrinsics;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.zip.CRC32;
import org.elementwise.compiler.types.ExecutionBudget;
import org.elementwise.compiler.types.Fallback;
import org.elementwise.compiler.types.PyBytes;
import org.elementwise.compiler.types.PyHash;

/** {@linkplain Intrinsic Intrinsics} for {@code hashlib} and {@code zlib.crc32}. */
public final class HashOps {
  /** Cloning one of these is faster than looking its algorithm up. They are never updated. */
  private static final Map<String, MessageDigest> PROTOTYPES = new ConcurrentHashMap<>();

  private HashOps() {}

  /** The frontend also lowers {@code hashlib.md5(data)} and the like to this. */
  @Intrinsic("hashlib.new")
  public static PyHash createHash(ExecutionBudget budget, String name, PyBytes data) {
    PyHash hash = new PyHash(copyDigest(PROTOTYPES.computeIfAbsent(name, HashOps::createDigest)));
    budget.chargeCost(32 * ExecutionBudget.ITEM_COST);
    update(budget, hash, data);
    return hash;
  }

  @Intrinsic("HASH.update")
  public static void update(ExecutionBudget budget, PyHash hash, PyBytes data) {
    budget.chargeCost(data.data().length);
    hash.digest().update(data.data());
  }

  @Intrinsic("HASH.digest")
  public static PyBytes getDigest(PyHash hash) {
    // Java's digest method resets the state, whereas Python's does not.
    return PyBytes.of(copyDigest(hash.digest()).digest());
  }

  @Intrinsic("HASH.hexdigest")
  public static String getHexDigest(PyHash hash) {
    return BytesOps.toHex(getDigest(hash));
  }

  @Intrinsic("zlib.crc32")
  public static long computeCrc32(PyBytes data) {
    CRC32 checksum = new CRC32();
    checksum.update(data.data(), 0, data.data().length);
    return checksum.getValue();
  }

  private static MessageDigest createDigest(String name) {
    try {
      return MessageDigest.getInstance(
          switch (name) {
            case "md5" -> "MD5";
            case "sha1", "sha224", "sha256", "sha384", "sha512" -> name.replace("sha", "SHA-");
            default -> throw Fallback.getException();
          });
    } catch (NoSuchAlgorithmException _) {
      throw Fallback.getException();
    }
  }

  private static MessageDigest copyDigest(MessageDigest digest) {
    try {
      return (MessageDigest) digest.clone();
    } catch (CloneNotSupportedException _) {
      throw Fallback.getException();
    }
  }
}
