package winnow.spark

import java.lang.reflect.InvocationTargetException

/** An object of a connector. The jar works without the connectors, and so calls them only by name. */
final class Foreign(val value: AnyRef) {
  def as[T]: T = value.asInstanceOf[T]
  def isNull: Boolean = value == null

  /** Calls the public method that has this name and takes these arguments. */
  def apply(name: String, arguments: AnyRef*): Foreign = {
    val method = value.getClass.getMethods
      .find(each => each.getName == name && each.getParameterTypes.corresponds(arguments)(accepts))
      .getOrElse(throw new NoSuchMethodException(s"${value.getClass.getName}.$name"))
    method.trySetAccessible() // Its class may not be public.
    try new Foreign(method.invoke(value, arguments: _*))
    catch { case error: InvocationTargetException => throw error.getCause }
  }

  def field(name: String): Foreign = {
    val field = value.getClass.getDeclaredField(name)
    field.setAccessible(true)
    new Foreign(field.get(value))
  }

  /** Copies an instance of a case class, with other values for some of its fields. */
  def copy(changes: (String, AnyRef)*): Foreign = {
    val fields = as[Product].productElementNames.zip(as[Product].productIterator)
    apply("copy", fields.map { case (name, old) => changes.toMap.getOrElse(name, old.asInstanceOf[AnyRef]) }.toSeq: _*)
  }

  /** Returns a Scala object from the same jar. */
  def module(name: String): Foreign =
    new Foreign(Class.forName(name + "$", true, value.getClass.getClassLoader).getField("MODULE$").get(null))

  private def accepts(parameter: Class[_], argument: AnyRef) = parameter.isPrimitive || parameter.isInstance(argument)
}
