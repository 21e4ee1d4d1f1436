package winnow.spark

import java.lang.ref.{Cleaner, Reference}
import java.util

import scala.jdk.CollectionConverters._
import scala.util.Using

import org.apache.spark.sql.catalyst.analysis.{NoSuchNamespaceException, NoSuchTableException}
import org.apache.spark.sql.classic.SparkSession
import org.apache.spark.sql.connector.catalog._
import org.apache.spark.sql.util.CaseInsensitiveStringMap

/** A catalog plugin for a warehouse or a REST catalog. It only reads. src/jni/named_tables.hpp is its other end. */
final class Catalog extends TableCatalog with SupportsNamespaces {
  private var ownName: String = _
  private var options = Map.empty[String, String]

  private lazy val handle: Long = {
    val opened = withStore { store =>
      val isFolder = !options.contains("uri")
      val hadoop = SparkSession.active.sessionState.newHadoopConf()
      require(!isFolder || options.contains("warehouse"), s"spark.sql.catalog.$ownName needs a warehouse or a uri")
      val qualified =
        if (isFolder) options.updated("warehouse", Store.qualify(options("warehouse"), hadoop)) else options
      Native.core.openCatalog(store, new MessageWriter().options(qualified).result)
    }
    Catalog.freeWith(this, opened)
    opened
  }

  override def initialize(name: String, all: CaseInsensitiveStringMap): Unit = {
    ownName = name
    options = all.asScala.toMap
  }

  override def name(): String = ownName

  override def listNamespaces(): Array[Array[String]] = names(_.text("databases")).map(Array(_))
  override def listNamespaces(parent: Array[String]): Array[Array[String]] =
    if (parent.isEmpty) listNamespaces() else { requireDatabase(parent); Array.empty }

  override def loadNamespaceMetadata(database: Array[String]): util.Map[String, String] = {
    requireDatabase(database)
    util.Map.of()
  }

  override def listTables(database: Array[String]): Array[Identifier] = {
    requireDatabase(database)
    names(_.text("tables").text(database.mkString("."))).map(Identifier.of(database, _))
  }

  override def loadTable(table: Identifier): Table = load(table, Travel.Latest)
  override def loadTable(table: Identifier, version: String): Table = load(table, Travel.toVersion(version))
  override def loadTable(table: Identifier, micros: Long): Table = load(table, Travel.toTime(micros))

  override def createTable(table: Identifier, info: TableInfo): Table = refuse()
  override def alterTable(table: Identifier, changes: TableChange*): Table = refuse()
  override def dropTable(table: Identifier): Boolean = refuse()
  override def renameTable(from: Identifier, to: Identifier): Unit = refuse()
  override def createNamespace(database: Array[String], metadata: util.Map[String, String]): Unit = refuse()
  override def alterNamespace(database: Array[String], changes: NamespaceChange*): Unit = refuse()
  override def dropNamespace(database: Array[String], cascade: Boolean): Boolean = refuse()

  private def refuse(): Nothing =
    throw new UnsupportedOperationException(s"The catalog $ownName is Winnow's, which only reads")

  private def load(table: Identifier, travel: Travel): Table = {
    val in = ask(out => travel.write(out.text("load").text(table.namespace.mkString(".")).text(table.name)))
    if (!in.flag()) throw new NoSuchTableException(table)
    SnapshotTable(SnapshotSource.read(in, SparkSession.active, s"$ownName.$table", Map.empty))
  }

  private def requireDatabase(database: Array[String]): Unit =
    if (!names(_.text("databases")).contains(database.mkString("."))) throw new NoSuchNamespaceException(database)

  private def names(question: MessageWriter => MessageWriter): Array[String] = {
    val in = ask(question)
    in.list(in.text()).toArray
  }

  private def ask(question: MessageWriter => MessageWriter): MessageReader =
    try new MessageReader(withStore(Native.core.askCatalog(handle, _, question(new MessageWriter).result)))
    finally Reference.reachabilityFence(this)

  private def withStore[T](work: Store => T): T =
    Using.resource(new Store(SparkSession.active.sessionState.newHadoopConf(), Settings.current.zone))(work)
}

private object Catalog {
  private lazy val cleaner = Cleaner.create()

  /** Spark never closes a catalog. */
  private def freeWith(owner: Catalog, handle: Long): Unit =
    cleaner.register(owner, () => Native.core.free(handle)): Unit
}
