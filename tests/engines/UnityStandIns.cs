// Stand-ins for the members of Unity that the exported scripts use, with the names and types that Unity gives them.
// The program imports the folder that it is given twice, as an export and a second export would, and prints the assets.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.Serialization.Json;
using System.Text;
using UnityEditor;
using UnityEditor.Animations;
using UnityEngine;
using Object = UnityEngine.Object;

namespace UnityEngine.Events
{
    public class UnityEvent<T> { Action<T> calls = _ => { }; public void AddListener(Action<T> call) { calls += call; } public void Invoke(T value) { calls(value); } }
}

namespace UnityEngine
{
    public enum HideFlags { None, HideInHierarchy }
    public enum SendMessageOptions { RequireReceiver, DontRequireReceiver }
    public enum AnimatorControllerParameterType { Float = 1, Bool = 4, Trigger = 9 }
    public struct Vector2 { public float x, y; public Vector2(float x, float y) { this.x = x; this.y = y; } }
    public struct Vector3 { public Vector3(float x, float y, float z) { } }
    public struct Keyframe { public float time, value; public Keyframe(float time, float value, float inTangent, float outTangent) { this.time = time; this.value = value; } }
    public struct AnimatorClipInfo { public float weight { get; internal set; } }
    public class Object
    {
        public string name;
        public HideFlags hideFlags;
        public static void DestroyImmediate(Object obj, bool allowDestroyingAssets = false) { foreach (var file in Project.Assets.Values) file.Remove(obj); }
    }
    public class Component : Object
    {
        public GameObject gameObject;
        public T GetComponent<T>() { return gameObject.GetComponent<T>(); }
        public void SendMessageUpwards(string methodName, object value, SendMessageOptions options) { }
    }
    public class GameObject : Object
    {
        internal readonly List<Component> parts = new List<Component>();
        public T GetComponent<T>() { return parts.OfType<T>().FirstOrDefault(); }
        public T AddComponent<T>() where T : Component { var made = Activator.CreateInstance<T>(); made.gameObject = this; parts.Add(made); return made; }
    }
    public class MonoBehaviour : Component { }
    public class Motion : Object { }
    public class AnimationClip : Motion { }
    public class RuntimeAnimatorController : Object { }
    public class Avatar : Object { public bool isValid { get { return true; } } public bool isHuman { get; internal set; } }
    public class TextAsset : Object { public string text { get; internal set; } }
    public class Animator : Component { public RuntimeAnimatorController runtimeAnimatorController; public bool applyRootMotion; public float speed = 1; }
    public class AnimatorControllerParameter { public string name; public AnimatorControllerParameterType type; }
    public class AnimationCurve { public Keyframe[] keys; public AnimationCurve(params Keyframe[] keys) { this.keys = keys; } }
    public class AnimationEvent { public string functionName, stringParameter; public float time, floatParameter; public AnimatorClipInfo animatorClipInfo { get; internal set; } }
    public static class Time { public static float time { get; internal set; } }
    public static class Debug { public static void LogWarning(object message) { Console.Error.WriteLine(message); } }
    public static class JsonUtility
    {
        public static T FromJson<T>(string json) { return (T)new DataContractJsonSerializer(typeof(T)).ReadObject(new MemoryStream(Encoding.UTF8.GetBytes(json))); }
    }
}

namespace UnityEditor
{
    public enum ModelImporterAnimationCompression { Off }
    public enum ModelImporterAnimationType { None, Legacy, Generic, Human }
    public enum ModelImporterAvatarSetup { NoAvatar, CreateFromThisModel, CopyFromOther }
    public class InitializeOnLoadMethodAttribute : Attribute { }
    public class AssetPostprocessor { }
    public static class EditorApplication { public delegate void CallbackFunction(); public static CallbackFunction delayCall; }
    public static class EditorUtility { public static void SetDirty(Object target) { } }
    public struct ClipAnimationInfoCurve { public string name; public AnimationCurve curve; }
    public class ModelImporterClipAnimation
    {
        public string name, takeName;
        public bool loopTime, loopPose, lockRootRotation, lockRootHeightY, lockRootPositionXZ;
        public AnimationEvent[] events;
        public ClipAnimationInfoCurve[] curves;
    }
    public class AssetImporter : Object
    {
        public string userData, assetPath;
        public static AssetImporter GetAtPath(string path) { return Project.Importers.ContainsKey(path) ? Project.Importers[path] : null; }
        public void SaveAndReimport()
        {
            var model = (ModelImporter)this;
            var made = Project.Assets[assetPath] = new List<Object> { new GameObject() };
            made.AddRange(model.clipAnimations.Select(clip => new AnimationClip { name = clip.name }));
            if (model.avatarSetup == ModelImporterAvatarSetup.CreateFromThisModel) made.Add(new Avatar { isHuman = model.animationType == ModelImporterAnimationType.Human });
        }
    }
    public class ModelImporter : AssetImporter
    {
        public bool useFileScale, preserveHierarchy, importBlendShapes, importAnimation;
        public float globalScale;
        public string motionNodeName;
        public Avatar sourceAvatar;
        public ModelImporterAnimationCompression animationCompression;
        public ModelImporterAnimationType animationType;
        public ModelImporterAvatarSetup avatarSetup;
        public ModelImporterClipAnimation[] clipAnimations = { };
        // The test writes these beside each model, from what the file really holds.
        public string[] transformPaths { get { return File.ReadAllLines(assetPath + ".paths"); } }
        public ModelImporterClipAnimation[] defaultClipAnimations { get { return File.ReadAllLines(assetPath + ".takes").Select(take => new ModelImporterClipAnimation { takeName = take }).ToArray(); } }
    }
    public class SerializedProperty { public string stringValue; }
    public class SerializedObject
    {
        public SerializedObject(Object obj) { }
        public SerializedProperty FindProperty(string propertyPath) { return propertyPath == "m_HumanDescription.m_RootMotionBoneName" ? new SerializedProperty() : null; }
        public bool ApplyModifiedPropertiesWithoutUndo() { return true; }
    }
    public static class AssetDatabase
    {
        public static string[] GetAllAssetPaths() { return Project.Assets.Keys.ToArray(); }
        public static Object[] LoadAllAssetsAtPath(string assetPath) { return Project.Assets.ContainsKey(assetPath) ? Project.Assets[assetPath].ToArray() : new Object[0]; }
        public static T LoadAssetAtPath<T>(string assetPath) where T : Object { return LoadAllAssetsAtPath(assetPath).OfType<T>().FirstOrDefault(); }
        public static bool IsMainAsset(Object obj) { return Project.Assets.Values.Any(file => file.FirstOrDefault() == obj); }
        public static void AddObjectToAsset(Object objectToAdd, Object assetObject) { Project.Assets.Values.Single(file => file.Contains(assetObject)).Add(objectToAdd); }
        public static void SaveAssets() { }
        public static bool WriteImportSettingsIfDirty(string path) { return true; }
    }
    public static class PrefabUtility
    {
        public static Object InstantiatePrefab(Object assetComponentOrGameObject) { return assetComponentOrGameObject == null ? null : new GameObject(); }
        public static GameObject SaveAsPrefabAsset(GameObject instanceRoot, string assetPath)
        {
            var saved = new GameObject();
            saved.parts.AddRange(instanceRoot.parts);
            Project.Assets[assetPath] = new List<Object> { saved };
            return saved;
        }
    }
}

namespace UnityEditor.Animations
{
    public enum BlendTreeType { Simple1D, FreeformCartesian2D = 3 }
    public enum AnimatorConditionMode { If = 1, IfNot, Greater, Less }
    public struct ChildMotion { public Motion motion; public float threshold; public Vector2 position; }
    public struct ChildAnimatorState { public AnimatorState state; }
    public struct AnimatorCondition { public AnimatorConditionMode mode; public string parameter; public float threshold; }
    public class AnimatorControllerLayer { public AnimatorStateMachine stateMachine = new AnimatorStateMachine(); }
    public class BlendTree : Motion
    {
        public string blendParameter, blendParameterY;
        public BlendTreeType blendType;
        public bool useAutomaticThresholds = true;
        public ChildMotion[] children = { };
        public void AddChild(Motion motion, float threshold) { children = children.Append(new ChildMotion { motion = motion, threshold = useAutomaticThresholds ? 0 : threshold }).ToArray(); }
        public void AddChild(Motion motion, Vector2 position) { children = children.Append(new ChildMotion { motion = motion, position = position }).ToArray(); }
    }
    public class AnimatorStateTransition : Object
    {
        public AnimatorState destinationState;
        public bool hasExitTime, hasFixedDuration;
        public float exitTime, duration, offset;
        public AnimatorCondition[] conditions = { };
        public void AddCondition(AnimatorConditionMode mode, float threshold, string parameter) { conditions = conditions.Append(new AnimatorCondition { mode = mode, parameter = parameter, threshold = threshold }).ToArray(); }
    }
    public class AnimatorState : Object
    {
        public Motion motion;
        public AnimatorStateTransition[] transitions = { };
        public AnimatorStateTransition AddTransition(AnimatorState destinationState) { return (transitions = transitions.Append(new AnimatorStateTransition { destinationState = destinationState }).ToArray()).Last(); }
        public void RemoveTransition(AnimatorStateTransition transition) { transitions = transitions.Where(one => one != transition).ToArray(); }
    }
    public class AnimatorStateMachine : Object
    {
        public ChildAnimatorState[] states = { };
        public AnimatorState AddState(string name, Vector3 position) { return (states = states.Append(new ChildAnimatorState { state = new AnimatorState { name = name } }).ToArray()).Last().state; }
    }
    public class AnimatorController : RuntimeAnimatorController
    {
        public AnimatorControllerLayer[] layers = { new AnimatorControllerLayer() };
        public AnimatorControllerParameter[] parameters = { };
        public void AddParameter(string name, AnimatorControllerParameterType type) { parameters = parameters.Append(new AnimatorControllerParameter { name = name, type = type }).ToArray(); }
        public static AnimatorController CreateAnimatorControllerAtPath(string path)
        {
            Project.Importers[path] = new AssetImporter();
            return (AnimatorController)(Project.Assets[path] = new List<Object> { new AnimatorController() })[0];
        }
    }
}

static class Project
{
    public static readonly Dictionary<string, List<Object>> Assets = new Dictionary<string, List<Object>>();
    public static readonly Dictionary<string, AssetImporter> Importers = new Dictionary<string, AssetImporter>();

    static void Main(string[] arguments)
    {
        string[] files = Directory.GetFiles(arguments[0], "*", SearchOption.AllDirectories), none = { };
        foreach (string path in files.Where(one => one.EndsWith(".json"))) Assets[path] = new List<Object> { new TextAsset { text = File.ReadAllText(path) } };
        foreach (string path in files.Where(one => one.EndsWith(".fbx"))) Importers[path] = new ModelImporter { assetPath = path };
        Call("OnLoad");
        Call("OnPostprocessAllAssets", files, none, none, none);
        var heard = Assets.Where(file => file.Key.EndsWith(".prefab")).Select(file => Heard((GameObject)file.Value[0]));
        Console.WriteLine("{\"assets\": " + Json(Assets) + ", \"importers\": " + Json(Importers) + ", \"heard\": " + Json(heard.ToList()) + "}");
    }

    static void Call(string name, params object[] arguments)
    {
        foreach (var type in typeof(Project).Assembly.GetTypes().Where(one => one.BaseType == typeof(AssetPostprocessor)))
            type.GetMethod(name, BindingFlags.Static | BindingFlags.NonPublic).Invoke(null, arguments);
        EditorApplication.delayCall();
        EditorApplication.delayCall = null;
    }

    // Three clips of a blend fire one step a frame apart, for four steps.
    static int Heard(GameObject prefab)
    {
        var script = prefab.GetComponent<MonoBehaviour>();
        int count = 0;
        ((UnityEngine.Events.UnityEvent<string>)script.GetType().GetField("onEvent").GetValue(script)).AddListener(_ => count++);
        for (int call = 0; call < 12; call++)
        {
            Time.time = call / 3 + call % 3 / 30f;
            var fired = new AnimationEvent { stringParameter = "foot_l_down", floatParameter = 0.5f, animatorClipInfo = new AnimatorClipInfo { weight = 0.33f } };
            script.GetType().GetMethod("BlendSpaceClipEvent").Invoke(script, new object[] { fired });
        }
        return count;
    }

    static string Json(object value)
    {
        if (value == null) return "null";
        if (value is string || value is Enum) return "\"" + value + "\"";
        if (value.GetType().IsPrimitive) return Convert.ToString(value, System.Globalization.CultureInfo.InvariantCulture).ToLower();
        var named = value as System.Collections.IDictionary;
        if (named != null) return "{" + string.Join(",", named.Keys.Cast<string>().Select(key => Json(key) + ":" + Json(named[key]))) + "}";
        var listed = value is GameObject ? ((GameObject)value).parts : value as System.Collections.IEnumerable;
        if (listed != null) return "[" + string.Join(",", listed.Cast<object>().Select(Json)) + "]";
        Func<FieldInfo, object> read = field => field.Name == "destinationState" ? ((Object)field.GetValue(value)).name : field.GetValue(value);
        return Json(value.GetType().GetFields().Where(field => field.Name != "gameObject").ToDictionary(field => field.Name, read));
    }
}
