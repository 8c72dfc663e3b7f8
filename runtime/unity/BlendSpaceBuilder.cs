// Sets up the model beside this file, and builds its Animator Controller and prefab from NAME.unity.json.
// It runs by itself after each export. To run it again, right-click that .json and choose Reimport.
// SPDX-License-Identifier: MIT
#if UNITY_EDITOR
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using UnityEditor;
using UnityEditor.Animations;
using UnityEngine;

namespace BlendSpaces.EXPORT_ID
{
    public class BlendSpaceBuilder : AssetPostprocessor
    {
        const string Id = "EXPORT_ID";
        const string Ending = ".unity.json";
        const string Ours = "Blend Spaces"; // The name of the transitions that an export may replace.
        const int Version = 1;

        [Serializable] public class Event { public string name; public float time; }
        [Serializable] public class Curve { public string name; public float[] values; }
        [Serializable] public class Clip { public string name, file; public int frames; public bool loop; public Event[] events; public Curve[] curves; }
        [Serializable] public class Axis { public string parameter; }
        [Serializable] public class Point { public string clip; public float[] position; }
        [Serializable] public class Space { public string name; public int rows_along; public Axis[] axes; public Point[] points; }
        [Serializable] public class Idle { public string name, clip; }
        [Serializable] public class Condition { public string parameter; public bool value; }
        [Serializable] public class Limit { public string parameter; public bool above; public float threshold; }
        [Serializable] public class Transition { public string source, target; public Condition[] conditions; public Limit[] limits; public bool waits; public float exit, entry, fade; }

        [Serializable]
        public class Export
        {
            public string id, name, model, root, digest;
            public int version;
            public float fps;
            public bool has_mesh, root_motion, humanoid;
            public Clip[] clips;
            public Space[] spaces;
            public Idle idle;
            public Transition[] transitions;
        }

        // The files may have been imported before this script was compiled.
        [InitializeOnLoadMethod]
        static void OnLoad()
        {
            EditorApplication.delayCall += () => BuildAll(AssetDatabase.GetAllAssetPaths(), false);
        }

        static void OnPostprocessAllAssets(string[] imported, string[] deleted, string[] moved, string[] movedFrom)
        {
            if (imported.Any(IsDescription)) EditorApplication.delayCall += () => BuildAll(imported, true);
        }

        static bool IsDescription(string path)
        {
            return path.EndsWith(Ending, StringComparison.Ordinal);
        }

        static void BuildAll(string[] paths, bool always)
        {
            foreach (string path in paths.Where(IsDescription))
            {
                var text = AssetDatabase.LoadAssetAtPath<TextAsset>(path);
                if (text == null || !text.text.Contains("\"" + Id + "\"")) continue;
                var export = JsonUtility.FromJson<Export>(text.text);
                if (export.version > Version) throw new InvalidDataException(path + " is newer than its script. Export it again.");
                string folder = path.Substring(0, path.LastIndexOf('/') + 1);
                var built = AssetImporter.GetAtPath(folder + export.name + ".controller");
                if (always || built == null || built.userData != export.digest) Build(export, folder);
            }
        }

        static void Build(Export export, string folder)
        {
            string[] files = new[] { export.model }.Concat(export.clips.Select(clip => clip.file)).Distinct().ToArray();
            var motions = new Dictionary<string, AnimationClip>();
            foreach (string file in files)
            {
                Avatar shared = file == export.model ? null : AssetsAt<Avatar>(folder + export.model).FirstOrDefault();
                SetUp(export, folder + file, export.clips.Where(clip => clip.file == file).ToArray(), shared);
                foreach (var motion in AssetsAt<AnimationClip>(folder + file)) motions[motion.name] = motion;
            }

            // An existing controller is kept, with its GUID and whatever states and layers were added to it.
            string path = folder + export.name + ".controller";
            var controller = AssetDatabase.LoadAssetAtPath<AnimatorController>(path);
            if (controller == null) controller = AnimatorController.CreateAnimatorControllerAtPath(path);
            AddParameters(controller, export);
            AddStates(controller, export, motions);
            EditorUtility.SetDirty(controller);
            if (export.has_mesh) AddPrefab(export, folder, controller);
            AssetDatabase.SaveAssets();
            AssetImporter.GetAtPath(path).userData = export.digest;
            AssetDatabase.WriteImportSettingsIfDirty(path);
        }

        static IEnumerable<T> AssetsAt<T>(string path)
        {
            return AssetDatabase.LoadAllAssetsAtPath(path).OfType<T>();
        }

        static void SetUp(Export export, string path, Clip[] clips, Avatar shared)
        {
            var importer = AssetImporter.GetAtPath(path) as ModelImporter;
            if (importer == null) throw new FileNotFoundException(path + " is missing. Copy the whole export into the project.");
            importer.useFileScale = importer.preserveHierarchy = importer.importBlendShapes = importer.importAnimation = true;
            importer.globalScale = 1;
            importer.animationCompression = ModelImporterAnimationCompression.Off;
            importer.animationType = export.humanoid ? ModelImporterAnimationType.Human : ModelImporterAnimationType.Generic;
            importer.avatarSetup = shared == null ? ModelImporterAvatarSetup.CreateFromThisModel : ModelImporterAvatarSetup.CopyFromOther;
            if (shared != null) importer.sourceAvatar = shared;
            else if (!export.humanoid)
            {
                // Unity 2022 has no public property for the Rig tab's Root node.
                var settings = new SerializedObject(importer);
                settings.FindProperty("m_HumanDescription.m_RootMotionBoneName").stringValue = export.root;
                settings.ApplyModifiedPropertiesWithoutUndo();
            }
            importer.SaveAndReimport();
            if (export.humanoid && shared == null && !AssetsAt<Avatar>(path).Any(avatar => avatar.isValid && avatar.isHuman))
            {
                Debug.LogWarning("Unity cannot map " + path + " to a Humanoid, so it is imported as Generic.");
                export.humanoid = false;
                SetUp(export, path, clips, null);
                return;
            }

            // Paths and takes are known only once the file has been imported this way.
            importer = (ModelImporter)AssetImporter.GetAtPath(path);
            importer.motionNodeName = importer.transformPaths.FirstOrDefault(one => one.Split('/').Last() == export.root) ?? "";
            var takes = importer.defaultClipAnimations;
            importer.clipAnimations = clips.Select(clip => WithSettings(TakeOf(clip, takes, path), clip, export.fps)).ToArray();
            importer.SaveAndReimport();
        }

        static ModelImporterClipAnimation TakeOf(Clip clip, ModelImporterClipAnimation[] takes, string path)
        {
            var take = takes.FirstOrDefault(one => one.takeName == clip.name);
            if (take == null) throw new InvalidDataException(path + " has no take " + clip.name + ". Export it again.");
            return take;
        }

        // The importer's events and curves are timed from 0 to 1.
        static ModelImporterClipAnimation WithSettings(ModelImporterClipAnimation take, Clip clip, float fps)
        {
            float seconds = clip.frames / fps;
            take.name = clip.name;
            take.loopTime = clip.loop;
            take.loopPose = take.lockRootRotation = take.lockRootHeightY = take.lockRootPositionXZ = false;
            take.events = clip.events.Select(one => new AnimationEvent
            {
                functionName = "BlendSpaceClipEvent",
                stringParameter = one.name,
                time = one.time / seconds,
                floatParameter = clip.events.Where(other => other.name == one.name)
                    .Min(other => other.time > one.time ? other.time - one.time : other.time - one.time + seconds) / 2,
            }).ToArray();
            take.curves = clip.curves.Select(curve => new ClipAnimationInfoCurve { name = curve.name, curve = Linear(curve.values) }).ToArray();
            return take;
        }

        static AnimationCurve Linear(float[] values)
        {
            int last = values.Length - 1;
            return new AnimationCurve(values.Select((value, index) => new Keyframe(
                index / (float)Math.Max(last, 1),
                value,
                (value - values[Math.Max(index - 1, 0)]) * last,
                (values[Math.Min(index + 1, last)] - value) * last)).ToArray());
        }

        // Unity gives a parameter the blended value of the curves that have its name.
        static void AddParameters(AnimatorController controller, Export export)
        {
            var floats = export.spaces.SelectMany(space => space.axes).Select(axis => axis.parameter)
                .Concat(export.clips.SelectMany(clip => clip.curves).Select(curve => curve.name));
            var flags = export.transitions.SelectMany(one => one.conditions).Select(condition => condition.parameter).ToList();
            foreach (string name in floats.Concat(flags).Distinct())
            {
                if (controller.parameters.Any(parameter => parameter.name == name)) continue;
                var type = !flags.Contains(name) ? AnimatorControllerParameterType.Float
                    : name == "Turning" ? AnimatorControllerParameterType.Trigger : AnimatorControllerParameterType.Bool;
                controller.AddParameter(name, type);
            }
        }

        static void AddStates(AnimatorController controller, Export export, Dictionary<string, AnimationClip> motions)
        {
            var machine = controller.layers[0].stateMachine;
            var states = new Dictionary<string, AnimatorState>();
            Action<string, Motion> set = (name, motion) =>
            {
                var state = machine.states.Select(child => child.state).FirstOrDefault(one => one.name == name);
                if (state == null) state = machine.AddState(name, new Vector3(300 + 260 * (states.Count % 3), 120 * (states.Count / 3), 0));
                Remove(state.motion as BlendTree);
                foreach (var transition in state.transitions.Where(one => one.name == Ours).ToArray()) state.RemoveTransition(transition);
                state.motion = motion;
                states[name] = state;
            };
            // The first state that a machine gets is its default one.
            if (export.idle.name != "") set(export.idle.name, motions[export.idle.clip]);
            foreach (var space in export.spaces) set(space.name, Tree(controller, space, motions));
            foreach (var one in export.transitions)
            {
                var transition = states[one.source].AddTransition(states[one.target]);
                transition.name = Ours;
                transition.hasExitTime = one.waits;
                // Only an exit time under 1 comes round again in a loop.
                transition.exitTime = one.conditions.Length > 0 ? Math.Min(one.exit, 0.99f) : one.exit;
                transition.hasFixedDuration = true;
                transition.duration = one.fade;
                transition.offset = one.entry;
                foreach (var condition in one.conditions)
                    transition.AddCondition(condition.value ? AnimatorConditionMode.If : AnimatorConditionMode.IfNot, 0, condition.parameter);
                foreach (var limit in one.limits)
                    transition.AddCondition(limit.above ? AnimatorConditionMode.Greater : AnimatorConditionMode.Less, limit.threshold, limit.parameter);
            }
        }

        static void Remove(BlendTree tree)
        {
            if (tree == null || AssetDatabase.IsMainAsset(tree)) return;
            foreach (var child in tree.children) Remove(child.motion as BlendTree);
            UnityEngine.Object.DestroyImmediate(tree, true);
        }

        static BlendTree Tree(AnimatorController controller, Space space, Dictionary<string, AnimationClip> motions)
        {
            Func<string, int, BlendTree> empty = (name, axis) =>
            {
                var made = new BlendTree { name = name, hideFlags = HideFlags.HideInHierarchy, useAutomaticThresholds = false };
                made.blendType = BlendTreeType.Simple1D;
                made.blendParameter = made.blendParameterY = space.axes[axis].parameter;
                AssetDatabase.AddObjectToAsset(made, controller);
                return made;
            };
            Func<string, int, IEnumerable<Point>, BlendTree> line = (name, axis, points) =>
            {
                var made = empty(name, axis);
                foreach (var point in points.OrderBy(one => one.position[axis])) made.AddChild(motions[point.clip], point.position[axis]);
                return made;
            };
            if (space.axes.Length == 1) return line(space.name, 0, space.points);

            int outer = space.rows_along;
            var tree = empty(space.name, Math.Max(outer, 0));
            if (outer < 0)
            {
                tree.blendType = BlendTreeType.FreeformCartesian2D;
                tree.blendParameterY = space.axes[1].parameter;
                foreach (var point in space.points) tree.AddChild(motions[point.clip], new Vector2(point.position[0], point.position[1]));
                return tree;
            }
            // Unlike the 2D types, 1D trees in a 1D tree mix to exactly the point that is asked for.
            foreach (var row in space.points.GroupBy(point => point.position[outer]).OrderBy(one => one.Key))
                tree.AddChild(line(space.axes[outer].parameter + " " + row.Key, 1 - outer, row), row.Key);
            return tree;
        }

        // It is a variant of the model, so it follows later exports, and one that exists is the user's.
        static void AddPrefab(Export export, string folder, AnimatorController controller)
        {
            string path = folder + export.name + ".prefab";
            if (AssetDatabase.LoadAssetAtPath<GameObject>(path) != null) return;
            var character = (GameObject)PrefabUtility.InstantiatePrefab(AssetDatabase.LoadAssetAtPath<GameObject>(folder + export.model));
            var animator = character.GetComponent<Animator>();
            if (animator == null) animator = character.AddComponent<Animator>();
            animator.runtimeAnimatorController = controller;
            animator.applyRootMotion = export.root_motion;
            character.AddComponent<BlendSpaceEvents>();
            PrefabUtility.SaveAsPrefabAsset(character, path);
            UnityEngine.Object.DestroyImmediate(character);
        }
    }
}
#endif
